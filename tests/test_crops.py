import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from ocr_kit import ocr, page, save
from shapes import rect

import mt_labels as mt


@pytest.fixture
def sample(cli):
    image, boxes, _ = page([(20, 20, "Fresh bread daily")])
    odd = [rect(5, 60, 25, 150), rect(900, 0, 990, 20), rect(0, 0, 50, 1), rect(3, 3, 3, 3)]
    texts = ["Fresh", 'b"r\té\n中', "", "DOWN", "far", "thin", "dot", "marked", "piece"]
    return mt.Sample(
        "a b/c",
        [*boxes, *odd, *boxes[:2]],
        texts,
        np.arange(9) == 7,
        split="train",
        image_path=save("a.png", image),
        attributes=[*[{}] * 8, {"part": 1}],
    )


def paddleocr(folder):
    return dict(
        line.split("\t") for line in (folder / "rec_gt.txt").read_text("utf-8").splitlines()
    )


def doctr(folder):
    return {f"images/{k}": v for k, v in json.loads((folder / "labels.json").read_text()).items()}


def imagefolder(folder):
    rows = map(json.loads, (folder / "metadata.jsonl").read_text().splitlines())
    return {row["file_name"]: row["text"] for row in rows}


@pytest.mark.parametrize("load", [paddleocr, doctr, imagefolder])
def test_each_instance_is_cropped_or_counted(sample, load):
    done = mt.write_crops([sample, replace(sample, name="a_b/c")], "out", load.__name__, height=32)
    reasons = "ignored", "no text", "part of an instance", "outside the photo", "too thin"
    assert done.skipped == dict.fromkeys([*reasons, "unusable outline"], 2)
    assert (done.instances, done.crops, done.turned) == (18, 6, {"down": 2})
    labels = load(Path("out/train"))
    assert list(labels.values()) == ["Fresh", 'b"r é 中', "DOWN"] * 2
    expected = mt.straighten(mt.read_image("a.png"), sample.polygons[0], 32)
    assert np.array_equal(mt.read_image(Path("out/train", next(iter(labels)))), expected)
    assert {path.name for path in Path("out/train/images").iterdir()} == {n[7:] for n in labels}


def test_a_second_run_leaves_nothing_stale(sample):
    mt.write_crops([sample], "out")
    assert "中\n" in Path("out/dict.txt").read_text("utf-8")
    mt.write_crops([sample.select([0])], "out", "doctr")
    files = [path.name for path in Path("out").rglob("[!.]*.*")]
    assert sorted(files) == ["a_b_c_0.png", "labels.json"]


def test_a_missing_photo_stops_it_unless_it_is_skipped(sample):
    both = [sample, replace(sample, name="gone", image_path=None)]
    with pytest.raises(mt.LabelError, match="no photo found for gone"):
        mt.write_crops(both, "out")
    assert not Path("out").exists()
    done = mt.write_crops(both, "out", skip_bad=True)
    assert done.crops + sum(done.skipped.values()) == 18
    with pytest.raises(mt.InputError, match="mt-labels label"):
        mt.write_crops([sample.select([2])], "none")


def test_the_recogniser_or_an_attribute_turns_a_crop_the_right_way_up(cli):
    image, [box], texts = page([(20, 20, "Bakery")])
    turned = np.subtract(image.shape[1::-1], box)
    sample = mt.Sample("a", [turned], texts, image_path=save("a.png", image[::-1, ::-1]))
    assert mt.write_crops([sample], "shape").turned == {}
    mt.write_crops([replace(sample, attributes=[{"top_left_vertex": "0"}])], "named")
    assert mt.write_crops([sample], "read", ocr=ocr()).turned == {"upside down": 1}
    for name in ("named", "read"):
        crop = mt.read_image(f"{name}/images/a_0.png").astype(int)
        assert abs(crop - mt.straighten(image, box)).mean() < 1
