"""What the output folder holds and promises."""

import os
import shutil
from dataclasses import fields, replace

import numpy as np
import pytest
from photos import box, coco, labelled, save, scene
from review_kit import WORDS, Tab, place, write_labels

import mt_labels as mt
from mt_labels.results import plain
from mt_labels.sources.partly_labelled import read_partly_labelled
from mt_labels.sources.photos import read_photos
from mt_labels.viz.review import open_review


def content(sample):
    said = {field.name: getattr(sample, field.name) for field in fields(sample)}
    said["polygons"] = list(sample.polygons)
    if sample.characters:
        said["characters"] = replace(sample.characters, polygons=list(sample.characters.polygons))
    for name in ("image_path", "label_path"):
        said[name] = said[name] and os.path.realpath(str(said[name]))
    return plain(said)


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def rich(tmp_path):
    letters = mt.Characters(
        [box(1), box(2), box(3)],
        ["a", "b", "c"],
        np.array([0, 1, 2]),
        np.array([False, True, False]),
        np.array([1, 0.5, 0.25]),
        np.array([False, True, True]),
        np.array([7, 8, 9]),
    )
    sample = mt.Sample(
        "day/één",
        [box(1.1), box(30, 40), box(5, 70)[:3]],
        ["a\ud800", "###", "line\nbreak"],
        [False, True, False],
        split="val",
        image_path=save(scene(1), tmp_path / "photos/turned.jpg", orientation=6),
        size=(120, 80),
        upright=True,
        orientation=6,
        characters=letters,
        scores=[0.25, 1, 0.5],
        marks=["", "###", ""],
        lines=[4, 5, 9],
        image_id="x7",
        classes=["sign", "", "price"],
        attributes=[{"id": 5, "shape_type": "rectangle"}, {}, {"tags": [1, {"a": None}]}],
        model_labelled=[True, False, True],
        photo_attributes={"licence": 2},
    )
    return mt.Dataset(
        [sample, mt.Sample("empty", [])],
        attributes={"info": "x"},
        settings={"short_side": 736},
        classes_chosen=True,
    )


def test_every_field_survives_and_a_deletion_keeps_them_in_step(rich, out):
    with open_review(rich, out) as review:
        read = mt.read_dataset(out)
        assert list(map(content, read)) == list(map(content, rich))
        assert (read.attributes, read.settings) == (rich.attributes, rich.settings)
        assert read.classes_chosen
        tab = Tab(review.address)
        step = tab.edit("val/day/één", {"1": None})
        assert content(mt.read_dataset(out)[0]) == content(rich[0].select([0, 2]))
        tab.post("revert", step=step, undo=True)
    assert content(mt.read_dataset(out)[0]) == content(rich[0])


def test_a_persons_edit_confirms_a_label_and_drops_characters_that_no_longer_fit(rich, out):
    with open_review(rich, out) as review:
        tab = Tab(review.address)
        assert [c["labels"][0]["score"] for c in tab.get("cases", state="model")["cases"]] == [
            0.25,
            0.5,
        ]
        tab.edit("val/day/één", {"0": {}, "1": {"text": "READ"}, "new": {"polygon": plain(box(9))}})
        assert tab.get("about")["unconfirmed"] == 1
    sample = mt.read_dataset(out)[0]
    assert sample.model_labelled.tolist() == [False, False, True, False]
    assert sample.scores.tolist() == [1, 1, 0.5, 1]
    assert (sample.texts[1], sample.ignore.any(), sample.classes[3]) == ("READ", False, "sign")
    assert sample.characters.texts == ["a", "c"]


def test_a_reshaped_box_is_not_written_as_the_box_it_was(tmp_path, out):
    source = coco(tmp_path / "set", {1: "text"}, {"bbox": [10, 10, 40, 16], "iscrowd": 1})
    slanted = [[10, 10], [60, 12], [50, 26], [10, 26]]
    with open_review(source, out) as review:
        Tab(review.address).edit("a", {"0": {"polygon": slanted, "ignore": False}})
    for format in ("coco", "labelme"):
        mt.write_dataset(out, tmp_path / format, format)
        [sample] = mt.read_dataset(tmp_path / format)
        assert (sample.polygons[0].tolist(), sample.ignore.tolist()) == (slanted, [False])
        assert sample.attributes[0]["id"] == 100


@pytest.mark.parametrize("kind", ["zip", "cache"])
def test_packed_photos_are_found(kind, source, out, tmp_path):
    if kind == "zip":
        packed = shutil.make_archive(tmp_path / "set", "zip", source)
    else:
        mt.build_cache(source, packed := tmp_path / "cache.zarr", workers=1, short_side=260)
    shutil.rmtree(source)
    with open_review(packed, out) as review:
        Tab(review.address).edit("train/a", {"1": {"text": "CLOSED"}})
    data = mt.read_dataset(out)
    assert data["a"].texts[1] == "CLOSED"
    assert [mt.read_image(sample.image_path).shape for sample in data] == [(260, 400, 3)] * 2


def test_the_folder_can_move_with_or_without_its_source(source, tmp_path):
    with open_review(source, source / "fixed") as review:
        Tab(review.address).edit("train/a", {"0": None})
    alone = shutil.copytree(source / "fixed", tmp_path / "far/away/fixed")
    assert all(sample.image_path.is_file() for sample in mt.read_dataset(alone))
    moved = source.rename(tmp_path / "moved")
    for data in (mt.read_dataset(moved / "fixed"), mt.read_dataset(alone, images=moved)):
        assert [sample.image_path.is_file() for sample in data] == [True, True]


def test_the_source_is_untouched_and_a_review_inside_it_is_no_part_of_it(source):
    before = files(source)
    with open_review(source, source / "fixed") as review:
        Tab(review.address).edit("train/a", {"0": {"text": "SHUT"}})
    with open_review(source, source / "fixed") as review:
        assert not any("changed" in note for note in review.notes)
    assert before.items() <= files(source).items()
    data = mt.read_dataset(source)
    assert (len(data), data["a"].texts, data.passed_over) == (2, WORDS, [])
    assert [change.kind for change in mt.diff_datasets(source, source / "fixed").changes] == [
        "text"
    ]
    assert mt.read_dataset(source, update=source / "fixed")["a"].texts[0] == "SHUT"
    assert len(read_photos(source / "fixed", {})) == 2


def test_an_unlabelled_photo_joins_the_set_once_it_is_drawn_on_or_called_empty(source, out):
    with open_review(source, out) as review:
        tab = Tab(review.address)
        assert [c["name"] for c in tab.get("cases", state="unlabelled")["cases"]] == ["train/bare"]
        step = tab.edit("train/bare", {"n1": {"polygon": plain(box(9)), "text": "NEW"}})
        assert mt.read_dataset(out)["train/bare"].texts == ["NEW"]
        tab.post("revert", step=step, undo=True)
        assert [os.path.basename(p) for p in mt.read_dataset(out).unlabelled] == ["bare.jpg"]
        tab.edit("train/bare", {}, no_text=True)
    data, blank = read_partly_labelled(out, {})
    assert data["train/bare"].texts == [] and not any(blank)


def test_a_folder_of_bare_photos_can_be_labelled(tmp_path, out):
    save(scene(0), tmp_path / "photos/one.jpg")
    with open_review(tmp_path / "photos", out) as review:
        Tab(review.address).edit("one", {"n1": {"polygon": plain(box(9)), "text": "NEW"}})
    assert mt.read_dataset(out)["one"].texts == ["NEW"]


def test_a_line_cut_short_is_dropped_but_damage_is_not_passed_over(source, out):
    with open_review(source, out) as review:
        tab = Tab(review.address)
        tab.edit("train/a", {"0": {"text": "KEPT"}})
        tab.edit("train/a", {"1": {"text": "CUT"}})
    journal = out / "edits.review"
    journal.write_bytes(journal.read_bytes()[:-9])
    assert mt.read_dataset(out)["a"].texts[:2] == ["KEPT", "CL0SED"]
    with open_review(out, out) as review:
        Tab(review.address).edit("train/a", {"2": {"text": "LATER"}})
    (out / "source.review").write_bytes((out / "source.review").read_bytes()[:-50])
    with pytest.raises(mt.InputError, match="same review command"):
        mt.read_dataset(out)
    with open_review(source, out):
        assert mt.read_dataset(out)["a"].texts[:3] == ["KEPT", "CL0SED", "LATER"]
    journal.write_bytes(journal.read_bytes().replace(b'"KEPT"', b"KEPT"))
    with pytest.raises(mt.InputError, match=r"edits\.review:2: this line is damaged"):
        mt.read_dataset(out)


def test_an_edit_counts_only_once_it_is_on_disk(source, out, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    with open_review(source, out) as review:
        tab = Tab(review.address)
        path, body = f"photos/{tab.row('train/a')}", {"labels": {"0": None}}
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", full)
            status, answer = tab.ask(path, body)
        assert status == 507 and "No space" in answer["error"]
        assert len(tab.get(path)["labels"]) == len(mt.read_dataset(out)["a"].texts) == 6
        assert tab.ask(path, body)[0] == 200
    assert mt.read_dataset(out)["a"].texts == WORDS[1:]


def test_a_changed_source_is_reported_and_edits_stay_on_what_they_were_made_on(source, out):
    with open_review(source, out) as review:
        Tab(review.address).edit("train/a", {"1": {"text": "CLOSED"}})
    write_labels(source / "train/gt_a.txt", WORDS[::-1])
    write_labels(source / "test/gt_b.txt", ["WAY", "OUT"])
    with open_review(source, out) as review:
        changed, kept = Tab(review.address).get("about")["notes"]
        assert "other labels on 2 photos" in changed and kept.endswith("stand: train/a")
        assert {changed, kept} <= set(review.notes)
    data = mt.read_dataset(out)
    assert (data["a"].texts[:2], data["b"].texts) == (["OPEN", "CLOSED"], ["WAY", "OUT"])
    with open_review(source, out, split="test"):
        data = mt.read_dataset(out)
    assert data["a"].polygons[1].tolist() == place(1).tolist() and data["a"].texts[1] == "CLOSED"


def test_a_large_set_reads_whole_before_its_labels_have_been_copied(source, out, monkeypatch):
    monkeypatch.setattr("mt_labels.sources.review.folder._COPIED_AT_ONCE", 0)
    monkeypatch.setattr("mt_labels.sources.review.folder._HEAD_START", 600)
    monkeypatch.chdir(source)
    with open_review(".", out, split="train") as review:
        tab = Tab(review.address)
        tab.edit("train/a", {"1": {"text": "CLOSED"}})
        assert len(mt.read_dataset(out).unlabelled) == 1
        tab.edit("train/bare", {}, no_text=True)
        killed = shutil.copytree(out, out.with_name("killed"))
    monkeypatch.chdir(out)
    assert not (killed / "source.review").exists() and not (out / "reading.review").exists()
    early, late = mt.read_dataset(killed), mt.read_dataset(out)
    for one, other in zip(early, late, strict=True):
        assert content(replace(one, label_path=other.label_path)) == content(other)
    assert (len(early), early["a"].texts[1], early.unlabelled) == (2, "CLOSED", [])
    write_labels(source / "train/gt_a.txt", ["OTHER"])
    heard = []
    with open_review(source, out, split="train", on_note=heard.append):
        assert len(heard) == 1
    assert "other labels on 1 photo" in heard[1]


def test_nothing_replaces_a_review_and_a_review_replaces_nothing(source, out, tmp_path, cli):
    other = labelled(tmp_path / "other", z=4)
    for taken in (other, source):
        with pytest.raises(mt.InputError, match="is not empty"), open_review(source, taken):
            pass
    with open_review(source, out) as review:
        Tab(review.address).edit("train/a", {"0": None})
        second = cli("review", source, "--out", out, "--no-browser")
        assert second.code == 2 and "open in another review" in second.err
    before = files(out)
    with pytest.raises(mt.InputError, match="another set"), open_review(other, out):
        pass
    for command in (
        ("convert", source, "--to", "coco", "--overwrite"),
        ("convert", out, "--to", "icdar", "--overwrite"),
        ("build", source),
        ("synth", "--count", 1),
    ):
        refused = cli(*command, "--out", out)
        assert refused.code == 2 and "fixed" in refused.err
    assert files(out) == before
