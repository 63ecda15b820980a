"""A conversion compared with its source: what a writer had to change is no edit."""

import json

import pytest
from photos import box, save, scene

import mt_labels as mt


@pytest.mark.parametrize("upright", [False, True])
@pytest.mark.parametrize("format", ["coco", "icdar", "mmocr", "paddleocr", "label-studio"])
def test_copies_without_their_exif_turn_differ_in_nothing(tmp_path, format, upright):
    samples = []
    for turn in range(1, 9):
        save(scene(turn), photo := tmp_path / f"set/{turn}.jpg", turn)
        shapes = [box(10), [(60, 50)], [(5, 60), (30, 62)]]
        samples.append(mt.Sample(str(turn), shapes, list("abc"), image_path=photo, upright=upright))
    mt.write_dataset(samples, tmp_path / "first", "labelme" if upright else "mmocr")
    mt.write_dataset(tmp_path / "first", tmp_path / "out", format, copy_photos=True)
    assert not mt.diff_datasets(tmp_path / "first", tmp_path / "out").changes
    assert not mt.diff_datasets(tmp_path / "out", tmp_path / "first").changes


def test_an_outline_that_label_studio_saved_as_we_cut_it_has_not_moved(tmp_path):
    save(scene(0), photo := tmp_path / "a.jpg")
    source = [mt.Sample("a", [box(100)], ["a"], image_path=photo, size=(80, 120))]
    mt.write_dataset(source, tmp_path / "out", "label-studio")
    (task,) = json.loads((tmp_path / "out/tasks.json").read_text())
    for result in task["annotations"][0]["result"]:
        del result["value"]["uncut_points"]
    (tmp_path / "export.json").write_text(json.dumps([task]))
    (updated,) = mt.read_dataset(source, update=tmp_path / "export.json")
    assert updated.polygons[0].tolist() == box(100).tolist()
