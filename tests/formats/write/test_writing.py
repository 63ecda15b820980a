import os
import tempfile
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import shapely
from formats.label_examples import WORD, commas, paddle, rect
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pycocotools.coco import COCO

import mt_labels as mt
from mt_labels.formats.registry import FORMATS
from mt_labels.splits import hold_out

WRITERS = [name for name, format in FORMATS.items() if format.writer]
HOLD_OUTLINES = [name for name in WRITERS if name not in ("yolo", "rrc")]
"""The others change too much to round trip, and have tests of their own."""
LINE = f"{commas(WORD)},word\n"
AWKWARD = [
    "",
    "1,250",
    "1885",
    "0.5",
    '"x"',
    "Latin,x",
    "####y",
    " a ",
    "text",
    "nan",
    "a,1,2,3",
    "\\",
]
numbers = st.integers(-500, 90_000).map(lambda n: n / 100) | st.integers(0, 999).map(float)
texts = st.sampled_from(AWKWARD) | st.text(
    st.characters(codec="utf-8", exclude_characters="\r\n"), max_size=6
)


@st.composite
def sets(draw, quads):
    scored = draw(st.booleans())
    sizes = (
        {"min_size": 4, "max_size": 4}
        if quads or draw(st.booleans())
        else {"min_size": 3, "max_size": 17}
    )
    polygons = st.lists(st.tuples(numbers, numbers), **sizes).map(np.array)
    polygons = polygons.filter(lambda p: not quads or shapely.Polygon(p).is_valid)
    rows = st.tuples(
        polygons,
        texts.filter(lambda t: t.strip() not in ("###", "*")),
        st.booleans(),
        st.floats(0, 1),
    )
    names = st.sampled_from(["a", "img_1", "my sign", "标志", "v1.2", "50%20", "test"])
    places = st.tuples(st.sampled_from(["train", "test"]), names)
    samples = []
    for split, name in sorted(draw(st.sets(places, min_size=1, max_size=3))):
        shapes, words, ignore, scores = (
            list(zip(*draw(st.lists(rows, max_size=3)), strict=True)) or [()] * 4
        )
        scores = np.array(scores) if scored else None
        samples.append(
            mt.Sample(name, shapes, words, ignore, split, size=(600, 900), scores=scores)
        )
    return samples


@pytest.mark.parametrize("format", HOLD_OUTLINES)
@settings(max_examples=30)
@given(data=st.data())
def test_every_writer_round_trips(format, data):
    samples = data.draw(sets(quads=format == "doctr"))
    holds = FORMATS[format].writer.holds
    with tempfile.TemporaryDirectory() as folder:
        assume(mt.write_dataset(samples, f"{folder}/out", format).photos)
        read = sorted(mt.read_dataset(f"{folder}/out"), key=lambda s: (s.split, s.name))
    samples = [s for s in samples if format != "doctr" or not s.ignore.all()]
    assert [(s.split, s.name) for s in read] == [(s.split, s.name) for s in samples]
    for old, new in zip(samples, read, strict=True):
        order = (
            range(len(old.polygons)) if "ignored" in holds else np.argsort(old.ignore, stable=True)
        )
        assert new.ignore.tolist() == [old.ignore[i] for i in order]
        for j, i in enumerate(order):
            polygon = new.polygons[j]
            if format == "icdar" and len(polygon) == 4 and (polygon != old.polygons[i]).any():
                polygon = polygon[[0, 3, 2, 1]]
            np.testing.assert_allclose(polygon, old.polygons[i], atol=1e-9)
            if ("ignored texts" if old.ignore[i] else "texts") in holds and (
                old.texts[i] or not old.ignore[i]
            ):
                assert new.texts[j] == old.texts[i]
            if "scores" in holds:
                assert (
                    new.scores is None
                    if old.scores is None
                    else abs(new.scores[j] - old.scores[i]) < 1e-6
                )


def test_coco_holds_characters_and_says_who_labelled_them(tmp_path):
    boxes = [np.array(rect(20 + 25 * i, 10, 40 + 25 * i, 40), float) for i in range(4)]
    flags = np.array([False, False, True, False])
    letters = mt.Characters(
        boxes, list("Né-7"), np.array([0, 0, -1, 0]), flags, np.array([1, 0.25, 1, 1.0]), ~flags
    )
    sample = mt.Sample("a", [np.array(WORD, float)], ["Né-7"], size=(100, 200), characters=letters)
    (note,) = mt.write_dataset([sample], tmp_path / "out/set.json", "coco")
    assert note.startswith("2 characters are outside")
    reference = COCO(tmp_path / "out/set.json")
    assert len(reference.cats) == 63
    assert [(a["category_id"], a["area"]) for a in reference.anns.values()] == [
        (1, 3000),
        (25, 600),
        (9, 600),
    ]
    read = mt.read_dataset(tmp_path / "out")[0].characters
    for field in ("polygons", "texts", "words", "ignore", "scores", "mined"):
        np.testing.assert_array_equal(list(getattr(read, field)), getattr(letters, field))
    assert "character labels: 4" in mt.write_dataset([sample], tmp_path / "other", "icdar")[0]


def test_detections_get_a_file_each_even_when_empty(tmp_path):
    found = mt.Sample("a", [np.array(WORD, float)], scores=np.array([0.5]))
    assert not mt.write_dataset([found, mt.Sample("b", [])], tmp_path, "icdar").notes
    files = {path.name: path.read_text() for path in tmp_path.glob("[!.]*")}
    assert files == {"res_a.txt": f"{commas(WORD)},0.500000\n", "res_b.txt": ""}


@pytest.mark.parametrize("format", [name for name in WRITERS if name != "rrc"])
def test_converted_sets_keep_splits_and_photos(cli, tree, format):
    files = {
        "train/a.jpg": (200, 100),
        "test/a.jpg": (201, 100),
        "train/b c/a.png": (202, 100),
        "train/b c/d/a.png": (203, 100),
    }
    source = tree(files | {name[:-3] + "txt": LINE for name in files})
    pointing = ["--no-copy-photos"] * (format not in ("icdar", "yolo", "ppocrlabel"))
    assert cli("convert", source, "--to", format).code == 0
    assert cli("convert", f"set-{format}", "--to", format, "--out", "again", *pointing).code == 0
    for sample in (dataset := mt.read_dataset("again")):
        np.testing.assert_allclose(sample.polygons[0], WORD, atol=1e-4)
        assert sample.classes[0] in ("", "text", "Text")
    originals = sorted((name.split("/")[0], (source / name).read_bytes()) for name in files)
    assert sorted((s.split, s.image_path.read_bytes()) for s in dataset) == originals


@pytest.mark.parametrize("format", WRITERS)
def test_awkward_names_read_back_with_their_own_photos(tree, tmp_path, format):
    widths = {"a.jpg": 130, "a.png": 140, "shot 12:30.jpg": 150, "classes.jpg": 160}
    source = tree(
        {name: (width, 100) for name, width in widths.items()}
        | {"Label.txt": "\n".join(paddle(n, rect(5, 5, w - 9, 30)) for n, w in widths.items())}
    )
    mt.write_dataset(source, tmp_path / "out", format, copy_photos=True)
    read = mt.read_dataset(tmp_path / "out", images=source if format == "rrc" else None)
    found = sorted((s.size[1], round(s.polygons[0][:, 0].max()) + 9) for s in read)
    assert found == [(width, width) for width in widths.values()]
    assert not read.unlabelled


@pytest.mark.parametrize("format", ["coco", "doctr", "labelme", "label-studio", "paddleocr"])
def test_photos_on_another_drive_get_an_absolute_path(tree, tmp_path, monkeypatch, format):
    source = tree({"a.jpg": (200, 100), "a.txt": LINE})
    dataset, relpath = mt.read_dataset(source), os.path.relpath

    def across_drives(path, start):
        if Path(path).is_relative_to(source) and Path(start).is_relative_to(tmp_path / "out"):
            raise ValueError("path is on mount 'D:', start on mount 'C:'")
        return relpath(path, start)

    paths = SimpleNamespace(**vars(os.path) | {"relpath": across_drives})
    monkeypatch.setattr("mt_labels.formats.write.plan.os", SimpleNamespace(path=paths))
    mt.write_dataset(dataset, tmp_path / "out", format)
    assert ".." not in "".join(p.read_text() for p in (tmp_path / "out").glob("[!.]*"))
    assert mt.read_dataset(tmp_path / "out")[0].image_path == source / "a.jpg"


def test_convert_says_what_is_lost(cli, tree):
    source = tree({"gt_a.txt": "0,0,50,5,90,0,90,30,50,35,0,30,word\n0,50,9,50,9,59,0,59,###"})
    notes = "\n".join(cli("convert", source, "--to", "doctr", "--json").json["notes"])
    assert all(what in notes for what in ("transcriptions: 1", "ignored regions: 1", "polygons: 1"))
    assert shapely.Polygon(mt.read_dataset("set-doctr")[0].polygons[0]).area == 90 * 35
    assert "--images" in cli("convert", source, "--to", "label-studio").err
    assert "choose from coco" in cli("convert", source, "--to", "cvat").err


def test_convert_replaces_neither_its_source_nor_other_files(cli, tree, tmp_path):
    source = tree({"Label.txt": paddle("gone/a.jpg")})
    for out in (source, source / "Label.txt"):
        assert (
            "source" in cli("convert", source, "--to", "paddleocr", "--out", out, "--overwrite").err
        )
    assert (source / "Label.txt").read_text() == paddle("gone/a.jpg")
    out = tree({"annotations.json": "mine", "diary.md": "mine"}, "out")
    assert "--overwrite" in cli("convert", source, "--to", "coco", "--out", out).err
    assert (
        "did not write" in cli("convert", source, "--to", "coco", "--out", out, "--overwrite").err
    )
    assert (out / "annotations.json").read_text() == "mine"
    (out / "annotations.json").unlink()
    assert cli("convert", source, "--to", "coco", "--out", out, "--overwrite").code == 0
    assert cli("convert", source, "--to", "coco", "--out", out).code == 0
    assert (out / "diary.md").read_text() == "mine"


@pytest.mark.parametrize("format", ["icdar", "labelme", "coco"])
def test_names_cannot_lead_outside(tree, tmp_path, format):
    photo = tree({"a.jpg": (8, 8)}) / "a.jpg"
    names = ["../../up", "/abs/olute", "C:\\x\\..\\y", "{0}", ".hidden"]
    samples = [mt.Sample(name, [], image_path=photo, split="../s") for name in names]
    mt.write_dataset(samples, tmp_path / "deep/er/out", format, copy_photos=True)
    files = [p for p in tmp_path.rglob("*") if p.is_file() and p != photo]
    assert all(p.is_relative_to(tmp_path / "deep/er/out") for p in files)
    assert len(mt.read_dataset(tmp_path / "deep/er/out")) == len(names)
    with pytest.raises(mt.InputError, match="two photos"):
        mt.write_dataset([samples[0], replace(samples[0], name="up")], tmp_path / "b", format)


def test_hold_out_is_seeded_and_stable_per_name():
    names = [f"img_{i}" for i in range(4000)]
    held = hold_out(names, 0.1, 3)
    assert 340 < held.sum() < 460
    assert (hold_out(names[::-7], 0.1, 3) == held[::-7]).all()
    assert (hold_out(names, 0.1, 4) != held).any()
    with pytest.raises(mt.InputError, match="share"):
        hold_out(names, 10, 0)


@pytest.mark.parametrize("format", ["icdar", "coco"])
def test_convert_holds_out_validation_from_train_only(cli, tree, format):
    source = tree({f"{split}/gt_{i}.txt": LINE for split in ("train", "test") for i in range(30)})
    arguments = ["convert", source, "--to", format, "--out", "out", "--val-share", 0.3, "--seed"]
    assert cli(*arguments, 1).code == 0
    dataset = mt.read_dataset("out")
    held = hold_out(map(str, range(30)), 0.3, 1)
    assert {int(s.name) for s in dataset if s.split == "val"} == set(np.flatnonzero(held))
    assert (len(dataset), sum(s.split == "test" for s in dataset)) == (60, 30)
    assert cli(*arguments, 2).code == 0
    again = mt.read_dataset("out")
    held = hold_out(map(str, range(30)), 0.3, 2)
    assert {int(s.name) for s in again if s.split == "val"} == set(np.flatnonzero(held))
    assert len(again) == 60
