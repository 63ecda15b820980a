"""Pascal VOC, with roLabelImg's turned boxes and the polygons that other tools add to it."""

import math
import re
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

from mt_labels.formats.label_file import LabelFile, Unreadable
from mt_labels.formats.record import Format, Record, each_file

from .fields import add_described, with_labels_as_texts
from .shapes import box, turn

_SHAPES = ("polygon", "robndbox", "bndbox")
_CORNERS = ("left_top", "right_top", "right_bottom", "left_bottom")
_USUAL = {
    "pose": "Unspecified",
    "truncated": "0",
    "difficult": "0",
    "occluded": "0",
    "deleted": "0",
}
"""What every tool writes when nobody has said anything."""


def read(file: LabelFile) -> Iterator[Record]:
    root, lines = file.xml()
    for element in root.iter():
        element.tag = element.tag.lower()
    record = Record(file)
    record.hint = _text(root, "filename") or _text(root, "path") or None
    record.set_size(_text(root, "size/height"), _text(root, "size/width"))
    objects = root.findall("object") + root.findall("objects/object")
    if not objects and any(next(root.iter(tag), None) is not None for tag in _SHAPES):
        raise Unreadable("its shapes are in no <object>; put each in one")
    for element in objects:
        with record.at(lines[element]):
            if _text(element, "deleted") == "1":
                record.note("objects that are marked as deleted are left out")
            else:
                shape_type, points = _shape(element)
                add_described(record, points, _fields(element), shape_type)
    yield record


def _text(element: Element, path: str) -> str:
    return element.findtext(path, "").strip()


def _fields(element: Element) -> dict[str, str]:
    fields = {child.tag: (child.text or "").strip() for child in element if not len(child)}
    for attribute in element.iterfind("attributes/attribute"):
        fields[_text(attribute, "name")] = _text(attribute, "value")
    # roLabelImg's <type> only repeats the shape's tag, and CVAT's rotation is in the outline.
    fields.pop("rotation", None)
    if fields.get("type") in _SHAPES:
        del fields["type"]
    return {name: value for name, value in fields.items() if value != _USUAL.get(name)}


def _shape(element: Element) -> tuple[str, Sequence[float]]:
    """The closest outline that the object has."""
    shape = next((e for tag in _SHAPES for e in element.iterfind(tag) if len(e)), None)
    if shape is None:
        raise Unreadable("the <object> has no <bndbox>, <robndbox> or <polygon>; add one")

    def numbers(*tags: str, within: Element = shape) -> list[float]:
        if lacking := [tag for tag in tags if not _text(within, tag)]:
            raise Unreadable(f"the <{within.tag}> has no <{lacking[0]}>; add it")
        return [float(_text(within, tag)) for tag in tags]

    if points := [child for child in shape if child.find("x") is not None]:
        return "polygon", [value for point in points for value in numbers("x", "y", within=point)]
    indexes = sorted(int(child.tag[1:]) for child in shape if re.fullmatch(r"x\d+", child.tag))
    if len(indexes) > 1:
        values = numbers(*(f"{axis}{index}" for index in indexes for axis in "xy"))
        return ("polygon", values) if len(indexes) > 2 else ("rectangle", box(*values))
    if shape.find("x_left_top") is not None:
        return "polygon", numbers(*(f"{axis}_{corner}" for corner in _CORNERS for axis in "xy"))
    if shape.tag == "robndbox":
        x, y, width, height, radians = numbers("cx", "cy", "w", "h", "angle")
        if abs(radians) > 2 * math.pi + 0.01:
            raise Unreadable(
                f"the angle {radians:g} cannot be radians, as roLabelImg's are; convert it"
            )
        corners = box(x - width / 2, y - height / 2, x + width / 2, y + height / 2)
        return "rectangle", turn(corners, math.degrees(radians))
    degrees = _text(element, "attributes/attribute[name='rotation']/value")
    return "rectangle", turn(box(*numbers("xmin", "ymin", "xmax", "ymax")), degrees)


FORMAT = Format(
    lambda file: (
        file.root == "annotation"
        and re.search(r"<(?:\w+:)?(?:object|size|filename)\b", file.head, re.I)
    ),
    with_labels_as_texts(each_file(read)),
    per_photo=True,
    upright=True,
)
