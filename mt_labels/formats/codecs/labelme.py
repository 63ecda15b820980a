"""LabelMe, where the label is the text, and X-AnyLabeling, where it is the class."""

import base64
import io
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from mt_labels.classes import is_plain, means_ignore
from mt_labels.formats.label_file import LINE, LabelFile, Unreadable
from mt_labels.formats.record import IGNORE_TEXT, Format, Options, Record, coordinates
from mt_labels.formats.writer import EVERYTHING, WholeSet, Writer
from mt_labels.limits import MAX_PIXELS
from mt_labels.sample import Sample

from . import rules
from .json_text import bounds, flat, json_list, pairs, to_json
from .parts import PART_KEYS, add_parts, same_outline, saved_shapes
from .shapes import box, ellipse, outlines, stroke

Shape = Mapping[str, Any]
_NAME = "labelme"
_FILE_KEYS = ("version", "shapes", "imagePath", "imageData", "imageHeight", "imageWidth")
_GEOMETRY = ("points", "shape_type", "mask")
_SHAPE_KEYS = ("label", "description", "class", "difficult", *_GEOMETRY)
_OWN_KEYS = ("group_id", "flags", "description")
"""Attributes that LabelMe has a field for."""
_SHAPE_TYPES = {1: "point", 2: "line"}
_MOST_CLASSES = 20


def read(files: Sequence[LabelFile], options: Options) -> Iterator[Record]:
    loaded: list[tuple[Record, list[Shape]]] = []
    for file in files:
        record, shapes = Record(file), list[Shape]()
        loaded.append((record, shapes))
        with record.at(None):
            document = file.json("points")
            record.hint = document.get("imagePath") or None
            record.set_size(document.get("imageHeight"), document.get("imageWidth"))
            record.attributes = rules.attributes_in(document, _FILE_KEYS, _NAME)
            shapes.extend([{**shape} for shape in document["shapes"]])
            record.other_frame = _by_x_anylabeling(document)
    every = [shape for _, shapes in loaded for shape in shapes]
    described, marked = _described(every), _marked_as_classes(every)
    for record, shapes in loaded:
        if described and not all("difficult" in shape for shape in shapes):
            record.note(
                "labels are read as classes, since they repeat and every shape has a description"
            )
        for shape in shapes:
            with record.at(shape.get(LINE)):
                _add(record, shape, described or (marked and "difficult" in shape))
        yield record


def _by_x_anylabeling(document: Mapping[str, Any]) -> bool:
    """It shows the stored pixels. Our own files have its flag too, but LabelMe's version."""
    flagged = any("difficult" in shape for shape in document["shapes"])
    return flagged and not str(document.get("version") or "5.").startswith("5.")


def _label(shape: Shape) -> str:
    return str(shape.get("label") or "")


def _description(shape: Shape) -> str:
    return str(shape.get("description") or shape.get("text") or "")


def _described(shapes: Sequence[Shape]) -> bool:
    """Whether a few labels go with many descriptions. Otherwise a description is a remark."""
    cared = [shape for shape in shapes if not means_ignore(_label(shape))]
    descriptions = set(map(_description, cared))
    return "" not in descriptions and len(descriptions) >= 2 * len(set(map(_label, cared))) > 0


def _marked_as_classes(shapes: Sequence[Shape]) -> bool:
    """Only X-AnyLabeling writes "difficult". Some users still type their texts as labels."""
    own = [shape for shape in shapes if "difficult" in shape]
    return any(map(_description, own)) or len(set(map(_label, own))) <= _MOST_CLASSES


def _add(record: Record, shape: Shape, label_is_class: bool) -> None:
    label, description = _label(shape), _description(shape)
    attributes = rules.attributes_in(shape, _SHAPE_KEYS, _NAME)
    class_name, text = str(shape.get("class") or ""), label
    if label == IGNORE_TEXT:
        text = description or label
    elif "class" not in shape and (label_is_class or is_plain(label) or means_ignore(label)):
        class_name, text = label, description or rules.text_in(rules.with_attributes(shape))
        rules.remember(attributes, _NAME, label="class")
    elif description not in ("", label):
        attributes["description"] = description
    attributes.setdefault("shape_type", kind := shape.get("shape_type") or "polygon")
    if kind != "polygon":
        rules.remember(attributes, _NAME, shape={k: shape[k] for k in _GEOMETRY if k in shape})
    flags = {**(shape.get("flags") or {}), **rules.with_attributes(shape)}
    add_parts(
        record,
        _parts(shape),
        text,
        IGNORE_TEXT if label == IGNORE_TEXT else rules.mark_in(flags),
        shape.get("score"),
        class_name=class_name,
        attributes=attributes,
        model_labelled=rules.model_made(shape),
    )


def _parts(shape: Shape) -> Sequence[Any]:
    kind, values = shape.get("shape_type"), coordinates(shape["points"])
    if kind == "rectangle" and len(values) == 4:
        return [box(*values)]
    if kind == "circle":
        radius = math.dist(values[:2], values[2:])
        return [ellipse(*values[:2], radius, radius)]
    if kind == "mask":
        return outlines(_mask(shape["mask"]), int(values[0]), int(values[1]))
    return [stroke(values) if kind in ("linestrip", "points") else values]


def _mask(encoded: str) -> Any:
    import PIL.PngImagePlugin

    try:
        with PIL.PngImagePlugin.PngImageFile(io.BytesIO(base64.b64decode(encoded))) as picture:
            if picture.width * picture.height > MAX_PIXELS:
                raise Unreadable("the mask is over the limit of 250 megapixels")
            return np.asarray(picture.convert("L")) > 0
    except (OSError, SyntaxError):
        raise Unreadable("the shape's mask is damaged; draw it again") from None


def dump(samples: Sequence[Sample], photos: Sequence[str], whole: WholeSet) -> Iterator[str]:
    (sample,), (photo,) = samples, photos
    height, width = sample.size or (None, None)
    head = {
        "version": "5.2.1",
        "flags": {},
        **rules.attribute_fields(sample.photo_attributes, _NAME),
    }
    head |= {"imagePath": photo, "imageData": None, "imageHeight": height, "imageWidth": width}
    yield to_json(head)[:-1] + ', "shapes": '
    yield from json_list(_shape(sample, *row) for row in saved_shapes(sample, _NAME, _parts))
    yield "}\n"


def _shape(sample: Sample, row: int, saved: Shape | None) -> dict[str, Any]:
    attributes = sample.attributes[row]
    geometry = saved or _geometry(sample, row)
    shape = {"label": "", **geometry, "group_id": None, "description": "", "flags": {}}
    placed = [*_OWN_KEYS, *(PART_KEYS if saved else ())]
    if attributes:
        shape |= {key: attributes[key] for key in _OWN_KEYS if key in attributes}
        placed += ["shape_type"] * (attributes.get("shape_type") == geometry["shape_type"])
    naming = _naming(sample, row)
    if "description" in naming:
        placed.remove("description")
    return shape | naming | rules.instance_fields(sample, row, _NAME, placed)


def _naming(sample: Sample, row: int) -> dict[str, Any]:
    """The text as the label, where that reads back as a text and no class needs the place."""
    class_name, text, ignored = sample.classes[row], sample.texts[row], bool(sample.ignore[row])
    was_class = rules.layout_of(sample.attributes[row], _NAME).get("label") == "class"
    if class_name and (was_class or not is_plain(class_name)):
        return {"label": class_name, "description": text, "difficult": ignored}
    beside = {"class": class_name} if class_name else {}
    if ignored:
        return {
            "label": IGNORE_TEXT,
            **({} if text == IGNORE_TEXT else {"description": text}),
            **beside,
        }
    if not text:
        return {"label": class_name or "text"}
    return {
        "label": text,
        **({"class": class_name} if is_plain(text) or means_ignore(text) else beside),
    }


def _geometry(sample: Sample, row: int) -> dict[str, Any]:
    polygon = sample.polygons[row]
    if sample.attributes[row].get("shape_type") == "rectangle":
        corners = bounds(flat(polygon))
        if same_outline(box(*corners), polygon):
            return {"points": [corners[:2], corners[2:]], "shape_type": "rectangle"}
    return {"points": pairs(polygon), "shape_type": _SHAPE_TYPES.get(len(polygon), "polygon")}


FORMAT = Format(
    lambda file: (
        file.head[0] == "{"
        and (file.has_key("shapes", r"\[") or file.has_key("imagePath|imageData"))
    ),
    read,
    Writer("{name}.json", dump, EVERYTHING - {"characters"}, wants_size=True),
    per_photo=True,
    upright=True,
)
