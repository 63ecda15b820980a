"""Samples as columns that JSON can hold, with nothing lost, at a microsecond an instance."""

import base64
import json
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from mt_labels.arrays import Floats, Ints
from mt_labels.geometry.ragged import pack
from mt_labels.results import plain
from mt_labels.sample import Characters, Sample, lazy_polygons

from .paths import Paths

Columns = dict[str, Any]
to_json = json.JSONEncoder(separators=(",", ":"), default=plain, check_circular=False).encode
_OF_PHOTO = ("name", "split", "upright", "orientation", "image_id", "photo_attributes")
_BLANKS: dict[str, Any] = {"texts": "", "marks": "", "lines": 0, "classes": "", "attributes": None}
_FLAGS = ("ignore", "model_labelled")
_OF_CHARACTERS = {"words": np.int64, "ignore": bool, "scores": np.float64, "mined": bool}


def encode(samples: Sequence[Sample], home: Path) -> Columns:
    """``home`` is the folder that paths start from."""
    paths = Paths(home)
    columns: Columns = {name: [getattr(s, name) for s in samples] for name in (*_OF_PHOTO, "size")}
    for name in ("image_path", "label_path"):
        columns[name] = [paths.spell(getattr(sample, name)) for sample in samples]
    for name in _BLANKS:
        if any(values := list(chain.from_iterable(getattr(s, name) for s in samples))):
            columns[name] = values
    for name in _FLAGS:
        columns[name] = _text(np.concatenate([getattr(s, name) for s in samples]), "?")
    return columns | {
        "folders": paths.folders,
        "counts": [len(sample.polygons) for sample in samples],
        "polygons": _polygons(list(chain.from_iterable(s.polygons for s in samples))),
        "scores": [None if s.scores is None else _text(s.scores, "<f8") for s in samples],
        "characters": [_characters(sample.characters) for sample in samples],
    }


def decode(columns: Columns, home: Path) -> Iterator[Sample]:
    paths, start = Paths(home, columns["folders"]), 0
    points, offsets = _points(columns["polygons"])
    flags = {name: _array(columns[name], "?") for name in _FLAGS}
    for row, count in enumerate(columns["counts"]):
        rows, size, scores = slice(start, start + count), *_at(columns, row, "size", "scores")
        lists = {
            name: columns[name][rows] if name in columns else [blank] * count
            for name, blank in _BLANKS.items()
            if name in columns or blank is not None
        }
        yield Sample.trusted(
            **{name: columns[name][row] for name in _OF_PHOTO},
            **{name: values[rows] for name, values in flags.items()},
            **lists,
            polygons=lazy_polygons(points, offsets[start : start + count + 1]),
            size=size and tuple(size),
            scores=None if scores is None else _array(scores, "<f8"),
            characters=_read_characters(columns["characters"][row]),
            image_path=paths.photo(columns["image_path"][row]),
            label_path=paths.label_file(columns["label_path"][row]),
        )
        start += count


def same_labels(one: Sample, other: Sample) -> bool:
    """Whether two versions of a photo's labels say the same, wherever they are written."""
    fields = ("texts", "classes", *_FLAGS)
    if any(list(getattr(one, name)) != list(getattr(other, name)) for name in fields):
        return False
    return all(map(np.array_equal, one.polygons, other.polygons))


def _at(columns: Columns, row: int, *names: str) -> list[Any]:
    return [columns[name][row] for name in names]


def _text(values: Any, kind: str) -> str:
    return base64.b64encode(np.ascontiguousarray(values, kind).data).decode()


def _array(text: str, kind: str) -> Any:
    return np.frombuffer(bytearray(base64.b64decode(text)), kind)


def _polygons(polygons: Sequence[Floats]) -> list[str]:
    points, offsets = pack(polygons)
    # Most labels are whole pixels, which take half the room.
    with np.errstate(over="ignore"):
        kind = "<f4" if np.array_equal(points.astype(np.float32), points) else "<f8"
    return [kind, _text(points.ravel(), kind), _text(offsets, "<i4")]


def _points(spelled: list[str]) -> tuple[Floats, Ints]:
    kind, points, offsets = spelled
    return _array(points, kind).astype(np.float64).reshape(-1, 2), _array(offsets, "<i4")


def _characters(found: Characters | None) -> Columns | None:
    if found is None:
        return None
    columns = {name: getattr(found, name) for name in (*_OF_CHARACTERS, "ids")}
    return columns | {"polygons": _polygons(list(found.polygons)), "texts": list(found.texts)}


def _read_characters(columns: Columns | None) -> Characters | None:
    if columns is None:
        return None
    return Characters(
        lazy_polygons(*_points(columns["polygons"])),
        columns["texts"],
        **{name: np.array(columns[name], kind) for name, kind in _OF_CHARACTERS.items()},
        ids=None if columns["ids"] is None else np.array(columns["ids"], np.int64),
    )
