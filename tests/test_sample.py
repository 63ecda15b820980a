import io
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from photos import box, save, scene

import mt_labels as mt


def full():
    flags = np.zeros(3, bool)
    letters = mt.Characters(
        [box(1)] * 3, list("xyz"), np.array([2, 0, -1]), flags, np.ones(3), flags
    )
    return mt.Sample(
        "a",
        [box(0), box(50), box(100)],
        list("ABC"),
        [False, True, False],
        characters=letters,
        scores=[0.1, 0.2, 0.3],
        marks=["", "###", ""],
        lines=[1, 2, 3],
        classes=list("pqr"),
        attributes=[{"id": n} for n in range(3)],
        model_labelled=[False, False, True],
    )


@pytest.mark.parametrize("rows", [[2, 1], np.array([-1, 1]), slice(None, 0, -1)])
def test_select_keeps_every_field_in_step(rows):
    kept = full().select(rows)
    assert [p[0, 0] for p in kept.polygons] == [100, 50]
    assert (kept.texts, kept.classes, kept.lines, kept.marks) == (
        ["C", "B"],
        ["r", "q"],
        [3, 2],
        ["", "###"],
    )
    assert (kept.scores.tolist(), kept.attributes) == ([0.3, 0.2], [{"id": 2}, {"id": 1}])
    assert (kept.ignore.tolist(), kept.model_labelled.tolist()) == ([False, True], [True, False])
    assert (kept.characters.texts, kept.characters.words.tolist()) == (["x", "z"], [0, -1])


def test_select_takes_flags_and_nothing():
    assert full().select(~full().ignore).texts == ["A", "C"]
    assert full().select([]).polygons == []
    with pytest.raises(mt.InputError, match="has 3 instances"):
        full().select([3])


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"scores": [0.5, 0.5]}, "1 polygons but 2 scores"),
        ({"scores": [np.nan]}, "finite score"),
        ({"classes": ["a", "b"]}, "2 classes"),
        ({"attributes": [{}, {}]}, "2 attributes"),
        ({"attributes": ["x"]}, "each be a dict"),
        ({"model_labelled": [False, False]}, "2 model_labelled"),
        ({"texts": "A"}, "must be a list"),
        ({"texts": [5]}, "each be a str"),
        ({"size": (0, 5)}, "size must be"),
        ({"image_path": 5}, "must be a path"),
        ({"polygons": box(0)}, "put a single one in a list"),
    ],
)
def test_a_wrong_field_is_named(fields, message):
    with pytest.raises(mt.InputError, match=f"^a: .*{message}"):
        mt.Sample(**{"name": "a", "polygons": [box(0)], **fields})


def test_fields_that_say_nothing_follow_a_replace():
    sample = pickle.loads(pickle.dumps(mt.Sample("a", [box(0)])))
    two = {"texts": (), "ignore": (), "marks": (), "lines": ()}
    assert replace(replace(sample), polygons=[box(0)] * 2, **two).classes == ["", ""]


def test_a_string_is_a_path_everywhere(tmp_path):
    sample = mt.Sample(
        "p", [[(9, 9), (70, 9), (70, 30)]], image_path=str(save(scene(0), tmp_path / "p.jpg"))
    )
    assert isinstance(sample.image_path, Path)
    assert mt.check_dataset([sample]).passed()
    mt.write_dataset([sample], tmp_path / "out", "label-studio")
    assert mt.read_dataset(tmp_path / "out")[0].size == (80, 120)


@pytest.mark.parametrize("with_photo", [True, False])
def test_a_notebook_shows_the_outlines(tmp_path, with_photo):
    photo = save(PIL.Image.new("RGB", (1800, 900)), tmp_path / "a.png") if with_photo else None
    sample = mt.Sample("a", [box(200, 200, 400, 200)], image_path=photo, size=(900, 1800))
    pixels = np.array(PIL.Image.open(io.BytesIO(sample._repr_png_())))
    rows, columns = np.nonzero(pixels[..., 1] > 150)
    np.testing.assert_allclose(
        [min(columns), min(rows), max(columns), max(rows)], [100, 100, 300, 200], atol=2
    )
