import shutil
from pathlib import Path

import numpy as np
import pytest
from photos import box, labelled, save, scene

import mt_labels as mt


@pytest.mark.parametrize("kind", ["path", "dataset", "samples", "cache", "cache path", "cached"])
def test_every_function_takes_every_source(tmp_path, kind):
    folder = labelled(tmp_path / "set", a=1, b=2)
    mt.build_cache(folder, tmp_path / "c", short_side=64, workers=1)
    cache, data = mt.open_cache(tmp_path / "c"), mt.read_dataset(folder)
    source = {"path": folder, "dataset": data, "samples": list(data), "cache": cache}.get(kind)
    source = source or (cache.path if kind == "cache path" else cache[:])
    only = {"only": ["b"]}
    assert [s.texts for s in mt.read_dataset(source, **only)] == [["B"]]
    assert len(mt.check_dataset(source, **only).dataset) == 1
    assert mt.write_dataset(source, tmp_path / "out", "coco", **only).photos == 1
    assert mt.build_cache(source, tmp_path / "d", workers=1, **only).photos == 1
    assert mt.evaluate(source, source, **only).to_dict()["matched"] == 1
    assert mt.diff_datasets(source, folder, **only).photos == 1


def test_something_else_is_refused():
    with pytest.raises(mt.InputError, match="expected a path, a cache, or a list of Sample"):
        mt.read_dataset([5])


@pytest.mark.parametrize("orientation", [3, 6])
def test_a_cache_outlives_its_turned_photos(cli, orientation):
    save(scene(1), "set/train/a.jpg", orientation)
    Path("set/train/Label.txt").write_text(
        f'a.jpg\t[{{"transcription": "A", "points": {box(10).tolist()}}}]'
    )
    upright = mt.read_image("set/train/a.jpg", upright=True)
    assert cli("build", "set").code == cli("reconstruct", "cache.zarr", "--out", "found").code == 0
    shutil.move("set", "moved")
    assert cli("eval", "cache.zarr", "found", "--json").json["f_measure"] == 1
    assert "stand in" in cli("convert", "cache.zarr", "--to", "paddleocr", "--out", "out").out
    [sample] = mt.read_dataset("out")
    assert np.abs(mt.read_image(sample.image_path, upright=True) - upright.astype(int)).mean() < 4
    np.testing.assert_allclose(sample.polygons[0], box(10))
    assert mt.read_dataset("cache.zarr", images="moved")[0].image_path == Path("moved/train/a.jpg")
    assert mt.open_cache("cache.zarr", split="Training").names == ["a"]


def test_an_unfinished_cache_is_not_read_as_labels(cli):
    assert cli("build", labelled("set", a=1), "--out", "c").code == 0
    Path("c/zarr.json").unlink()
    assert "has not finished" in cli("convert", "c", "--to", "coco").err


def test_commands_print_where_a_split_came_from(cli):
    labelled("set/train_images", a=1)
    for command in (["build"], ["check"], ["info"], ["convert", "--to", "coco"], ["eval", "set"]):
        assert "split train: 1 photo, by the name train_images" in cli(*command, "set").out
