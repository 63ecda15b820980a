"""LabelMe, where the label is the text, and X-AnyLabeling, where the description is."""

import base64
import io
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..limits import MAX_PIXELS
from ..sample import Sample
from .coco_annotation import mark_in
from .dumping import json_list, pairs, score_field, to_json
from .label_file import LINE, LabelFile, Unreadable
from .record import IGNORE_TEXT, Format, Record, Writer, coordinates, each_file
from .shapes import box, ellipse, outline, stroke

_CLASS_NAMES = ("", "text", "Text", "word", IGNORE_TEXT, "__ignore__")
_SHAPE_TYPES = {1: "point", 2: "line"}


def read(file: LabelFile) -> Iterator[Record]:
    document = file.json("points")
    record = Record(file)
    record.hint = document.get("imagePath") or None
    record.set_size(document.get("imageHeight"), document.get("imageWidth"))
    shapes = document["shapes"]
    notes = [shape.get("description") or shape.get("text") or "" for shape in shapes]
    for shape, note in zip(shapes, notes, strict=True):
        with record.at(shape.get(LINE)):
            label = str(shape.get("label") or "")
            # Only X-AnyLabeling writes "difficult". In LabelMe a stray description is a remark.
            described = all(notes) or (any(notes) and "difficult" in shape)
            text = note if described or label in _CLASS_NAMES else label
            mark = (
                label
                if label in _CLASS_NAMES[-2:]
                else mark_in(shape) or mark_in(shape.get("flags") or {})
            )
            record.add(
                _points(shape),
                text or (label if label == IGNORE_TEXT else ""),
                mark,
                shape.get("score"),
            )
    yield record


def _points(shape: dict[str, Any]) -> Any:
    kind, values = shape.get("shape_type"), coordinates(shape["points"])
    if kind == "rectangle" and len(values) == 4:
        return box(*values)
    if kind == "circle":
        radius = math.dist(values[:2], values[2:])
        return ellipse(*values[:2], radius, radius)
    if kind == "mask":
        return outline(_mask(shape["mask"]), int(values[0]), int(values[1]))
    return stroke(values) if kind in ("linestrip", "points") else values


def _mask(encoded: str) -> Any:
    import PIL.PngImagePlugin

    try:
        with PIL.PngImagePlugin.PngImageFile(io.BytesIO(base64.b64decode(encoded))) as picture:
            if picture.width * picture.height > MAX_PIXELS:
                raise Unreadable("the mask is over the limit of 250 megapixels")
            return np.asarray(picture.convert("L")) > 0
    except (OSError, SyntaxError):
        raise Unreadable("the shape's mask is damaged; draw it again") from None


def dump(samples: Sequence[Sample], photos: Sequence[str]) -> Iterator[str]:
    (sample,), (photo,) = samples, photos
    height, width = sample.size or (None, None)
    head: dict[str, Any] = {"version": "5.2.1", "flags": {}, "imagePath": photo, "imageData": None}
    yield to_json(head | {"imageHeight": height, "imageWidth": width})[:-1] + ', "shapes": '
    yield from json_list(
        {
            "label": IGNORE_TEXT if sample.ignore[i] else text or "text",
            "points": pairs(polygon),
            "group_id": None,
            "description": text,
            "shape_type": _SHAPE_TYPES.get(len(polygon), "polygon"),
            "flags": {},
            **score_field(sample, i),
        }
        for i, (polygon, text) in enumerate(zip(sample.polygons, sample.texts, strict=True))
    )
    yield "}\n"


FORMAT = Format(
    lambda file: (
        file.head[0] == "{"
        and (file.has_key("shapes", r"\[") or file.has_key("imagePath|imageData"))
    ),
    each_file(read),
    Writer(
        "{name}.json",
        dump,
        frozenset({"texts", "ignored", "ignored texts", "scores", "line breaks"}),
        wants_size=True,
    ),
    per_photo=True,
    upright=True,
)
