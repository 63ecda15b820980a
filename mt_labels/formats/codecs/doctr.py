"""docTR: ``labels.json`` beside ``images/``, with boxes of two or four points."""

import hashlib
import posixpath
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from mt_labels.arrays import Floats
from mt_labels.classes import is_plain
from mt_labels.formats.label_file import LINE, LabelFile
from mt_labels.formats.record import Format, Record, coordinates, each_file
from mt_labels.formats.writer import WholeSet, Writer
from mt_labels.io.files import READ_ERRORS
from mt_labels.sample import Sample

from .json_text import pairs, to_json
from .shapes import box

_IGNORED = "ignored_polygons"
"""docTR has no ignore mark and passes over this key. We read it back."""


def read(file: LabelFile) -> Iterator[Record]:
    for name, entry in file.json("polygons").items():
        record = Record(file, posixpath.normpath(posixpath.join("images", name)))
        with record.at(None):
            record.at(entry.get(LINE)).set_size(*entry.get("img_dimensions", (0, 0))[:2])
            for key, mark in (("polygons", ""), (_IGNORED, "ignore")):
                polygons = entry["polygons"] if key == "polygons" else entry.get(key, ())
                by_class = polygons if isinstance(polygons, dict) else {"": polygons}
                for class_name, group in by_class.items():
                    for values in map(coordinates, group):
                        points = box(*values) if len(values) == 4 else values
                        record.add(points, mark=mark, class_name=class_name)
        yield record


def dump(samples: Sequence[Sample], photos: Sequence[str], whole: WholeSet) -> Iterator[str]:
    by_class = not all(map(is_plain, whole.classes))
    yield "{"
    for index, (sample, photo) in enumerate(zip(samples, photos, strict=True)):
        entry: dict[str, Any] = {"img_dimensions": sample.size} if sample.size else {}
        if sample.image_path:
            with suppress(*READ_ERRORS):
                entry["img_hash"] = hashlib.sha256(sample.image_path.read_bytes()).hexdigest()
        entry["polygons"] = {} if by_class else []
        for quad, name, ignored in zip(
            _quads(sample.polygons), sample.classes, sample.ignore, strict=True
        ):
            group = entry.setdefault(_IGNORED if ignored else "polygons", {} if by_class else [])
            (group.setdefault(name or "words", []) if by_class else group).append(pairs(quad))
        inside = photo.removeprefix("images/")
        key = inside if inside != photo or not sample.image_path else f"../{photo}"
        yield f"{',' if index else ''}\n{to_json(key)}: {to_json(entry)}"
    yield "\n}\n"


def _quads(polygons: Sequence[Floats]) -> Iterator[Floats]:
    """docTR stacks a photo's polygons into one array of quads."""
    from mt_labels.geometry.rectangles import turned_rectangles

    rectangles = iter(turned_rectangles([polygon for polygon in polygons if len(polygon) > 4]))
    for polygon in polygons:
        if len(polygon) > 4:
            yield next(rectangles).round(4)
        elif len(polygon) == 4:
            yield polygon
        else:
            yield np.pad(
                polygon, ((0, 4 - len(polygon)), (0, 0)), "edge" if len(polygon) else "constant"
            )


FORMAT = Format(
    lambda file: file.head[0] == "{" and file.has_key("polygons", r"[\[{]"),
    each_file(read),
    Writer("labels.json", dump, frozenset({"classes"}), quads=True),
)
