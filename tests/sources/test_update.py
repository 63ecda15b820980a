import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from photos import LINE, box, coco, labelled, save, scene

import mt_labels as mt


@pytest.mark.parametrize("prefix", ["", "/data/upload/3/0f3a9c21-"])
def test_a_downloaded_export_updates_the_right_namesake(cli, prefix):
    labelled("set/train", a=1, b=2), labelled("set/test", a=3)
    mt.write_dataset("set", "fix", "label-studio", only=["test/a"], copy_photos=True)
    [task] = json.loads(Path("fix/test/tasks.json").read_text())
    task["annotations"][0]["result"][-1]["value"]["text"] = ["NEW"]
    task["data"]["ocr"] = f"{prefix}a.jpg" if prefix else task["data"]["ocr"]
    Path("downloads").mkdir()
    Path("downloads/project-1.json").write_text(json.dumps([task]))
    data = mt.read_dataset("set", update="downloads/project-1.json")
    assert {s.full_name: s.texts[0] for s in data} == {
        "train/a": "A",
        "train/b": "B",
        "test/a": "NEW",
    }
    assert mt.read_dataset("set", split="train", update="downloads")["a"].texts == ["A"]


def test_what_the_tool_could_not_carry_is_put_back(tmp_path):
    rows = [{"category_id": 2, "text": text, "language": "en"} for text in ("A", "B", "blur")]
    source = coco(tmp_path / "set", {2: "price"}, *rows[:2], rows[2] | {"iscrowd": 1})
    mt.write_dataset(source, tmp_path / "fix", "icdar")
    file = tmp_path / "fix/gt_a.txt"
    file.write_text(file.read_text().replace(",B", ",C"))
    [old], [new] = mt.read_dataset(source), mt.read_dataset(source, update=tmp_path / "fix")
    assert (new.texts, new.classes, new.attributes) == (
        ["A", "C", "blur"],
        old.classes,
        old.attributes,
    )
    assert (new.image_id, new.image_path) == (3, old.image_path)


def test_characters_stay_with_unchanged_words_and_a_resized_fix_is_scaled():
    flags = np.zeros(2, bool)
    letters = mt.Characters([box(0), box(50)], ["A", "B"], np.arange(2), flags, np.ones(2), flags)
    old = mt.Sample("a", [box(0), box(50)], ["A", "B"], size=(80, 120), characters=letters)
    fix = mt.Sample("a", [2 * box(50), 2 * box(0)], ["B", "X"], size=(160, 240))
    [new] = mt.read_dataset(old, update=fix)
    assert (new.characters.texts, new.characters.words.tolist()) == (["B"], [0])
    np.testing.assert_array_equal(new.polygons, [box(50), box(0)])
    with pytest.raises(mt.InputError, match="another photo's"):
        mt.read_dataset(old, update=replace(fix, size=(100, 100)))


def test_broken_and_unlabelled_photos_gain_labels_and_strangers_are_named(cli):
    labelled("set/train", a=1, b=2, c=3)
    Path("set/train/gt_b.txt").write_text("1,2,x,4,5,6,7,8,word")
    Path("set/train/gt_c.txt").unlink()
    labelled("fix", b=2, c=3, d=4)
    data = mt.read_dataset("set", update="fix")
    assert [s.full_name for s in data] == ["train/a", "train/b", "train/c"]
    assert not data.unlabelled and "that the source lacks, left out (d)" in data.notes[-1]


def test_another_picture_or_an_unclear_name_is_never_updated(cli):
    labelled("set/train", a=1), labelled("set/test", a=2)
    with pytest.raises(mt.InputError, match="names no photo of the source"):
        mt.read_dataset("set", update=labelled("other", a=9))
    with pytest.raises(mt.InputError, match="could be test/a, train/a"):
        mt.read_dataset("set", update=mt.Sample("a", []))
    save(scene(2).resize((60, 40)), "small/a.png")
    Path("small/a.txt").write_text(f"{LINE},NEW")
    assert mt.read_dataset("set", update="small")["test/a"].texts == ["NEW"]
