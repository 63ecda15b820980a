import json

import pytest
from photos import box, labelled

import mt_labels as mt
from mt_labels.viz.sheet import draw_sheet


def test_every_result_prints_short_and_gives_json(tmp_path):
    data = mt.read_dataset(labelled(tmp_path / "set", a=1, b=2))
    words = [box(50 * (n % 12), 20 * (n // 12)) for n in range(120)]
    targets = mt.make_targets(words, (200, 600))
    results = [
        data,
        targets,
        mt.make_db_targets(words, (200, 600)),
        mt.make_kernels(words, (200, 600)),
        mt.reconstruct(targets.center_mask),
        mt.check_dataset(data),
        mt.evaluate(data, data),
        mt.diff_datasets(data, data[:1]),
        mt.write_dataset(data, tmp_path / "out", "doctr"),
        mt.build_cache(data, tmp_path / "c", workers=1),
        sheet := draw_sheet(mt.read_image(data[0].image_path), data[0]),
    ]
    for result in results:
        assert isinstance(result, mt.Result) and json.loads(json.dumps(result.to_dict()))
    cache = mt.open_cache(tmp_path / "c")
    for shown in map(repr, [*results, cache, cache[0], mt.Sample("a", words, ["word"] * 120)]):
        assert len(shown) < 320 and "\n" not in shown
    assert sheet._repr_png_()[:4] == cache[0]._repr_png_()[:4] == b"\x89PNG"


def test_a_photo_is_found_by_its_name():
    places = [("a", "train"), ("a", "test"), ("b", "train")]
    data = mt.Dataset([mt.Sample(name, [], split=split) for name, split in places])
    assert (data["b"], data["b.jpg"], data["test/a"]) == (data[2], data[2], data[1])
    assert "b" in data and "c" not in data
    with pytest.raises(KeyError, match="choose from train/a, test/a"):
        data["a"]
    with pytest.raises(mt.InputError, match="no photo is named 'c'"):
        data["c"]


def test_the_version(cli):
    assert cli("--version").out == f"mt-labels {mt.__version__}\n"
