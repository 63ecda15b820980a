"""CVAT for images: boxes and ellipses turn about their centre."""

from collections.abc import Iterator, Sequence
from typing import Any
from xml.etree.ElementTree import Element

from mt_labels.formats.coco.rle import decode
from mt_labels.formats.label_file import Foreign, LabelFile, Unreadable
from mt_labels.formats.record import Format, Record, each_file
from mt_labels.names import split_named

from . import rules
from .parts import add_parts
from .shapes import box, ellipse, numbers_in, outlines, stroke, turn

_KEPT = {"id": None, "group_id": "0", "occluded": "0", "z_order": "0"}
"""A shape's own fields that become attributes, unless they have these values."""
_SHAPE_TYPES = {"box": "rectangle", "polyline": "linestrip"}


def read(file: LabelFile) -> Iterator[Record]:
    root, lines = file.xml()
    if (track := root.find("track")) is not None:
        raise Unreadable("video tracks are not read; export as CVAT for images", lines[track])
    if root.find("image") is None and root.find("meta") is None and len(root):
        raise Foreign(f"its <annotations> hold <{root[0].tag}>")
    free = [a.findtext("name", "") for a in root.iterfind("meta//attribute[input_type='text']")]
    for image in root.iterfind("image"):
        record = Record(file)
        with record.at(lines[image]):
            record.name_photo(image.attrib["name"])
            record.split = split_named(image.get("subset", ""))
            record.set_size(image.get("height"), image.get("width"))
        for shape in image:
            if shape.tag == "tag":
                continue
            with record.at(lines[shape]):
                _add(record, shape, free[0] if len(set(free)) == 1 else None)
        yield record


def _add(record: Record, shape: Element, free_text: str | None) -> None:
    """Whatever it is called, a project's only free-text attribute is the transcription."""
    given = {each.get("name", ""): (each.text or "").strip() for each in shape}
    lowered = {name.lower(): name for name in given}
    named = (lowered[key] for key in rules.TEXT_KEYS if given.get(lowered.get(key, "")))
    text = given.pop(next(named, free_text or ""), "")
    own = {key: value for key, value in shape.items() if key in _KEPT and value != _KEPT[key]}
    add_parts(
        record,
        _parts(shape),
        text,
        rules.mark_in({name.lower(): value for name, value in given.items()}),
        class_name=shape.get("label", ""),
        attributes={**own, **given, "shape_type": _SHAPE_TYPES.get(shape.tag, shape.tag)},
        model_labelled=shape.get("source") == "auto" or None,
    )


def _parts(shape: Element) -> Sequence[Any]:
    def numbers(*names: str) -> list[float]:
        return [float(shape.attrib[name]) for name in names]

    if shape.tag == "box":
        return [turn(box(*numbers("xtl", "ytl", "xbr", "ybr")), shape.get("rotation"))]
    if shape.tag == "ellipse":
        return [turn(ellipse(*numbers("cx", "cy", "rx", "ry")), shape.get("rotation"))]
    if shape.tag == "mask":
        left, top, height, width = map(int, numbers("left", "top", "height", "width"))
        runs = list(map(int, shape.attrib["rle"].split(",")))
        mask = decode(runs, height, width)
        return outlines(mask.pixels, left + mask.x, top + mask.y)
    if shape.tag not in ("polygon", "polyline", "points"):
        raise Unreadable(f"a <{shape.tag}> is no outline of text; remove it")
    values = numbers_in(shape.attrib["points"])
    return [values if shape.tag == "polygon" else stroke(values)]


FORMAT = Format(lambda file: file.root == "annotations", each_file(read), upright=True)
