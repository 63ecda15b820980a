"""CVAT for images: boxes and ellipses turn about their centre."""

import re
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

from .coco_annotation import class_mark, mark_in, text_in
from .label_file import LabelFile, Unreadable
from .names import split_named
from .record import Format, Record, each_file
from .rle import decode
from .shapes import box, ellipse, stroke, turn


def read(file: LabelFile) -> Iterator[Record]:
    root, lines = file.xml()
    if (track := root.find("track")) is not None:
        raise Unreadable("video tracks are not read; export as CVAT for images", lines[track])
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
                fields = {a.get("name", "").lower(): (a.text or "").strip() for a in shape}
                # Whatever it is called, a project's only free-text attribute is the transcription.
                only = fields.get(free[0].lower(), "") if len(set(free)) == 1 else ""
                mark = mark_in(fields) or class_mark([shape.get("label", "")])
                record.add(_points(shape), text_in(fields) or only, mark)
        yield record


def _points(shape: Element) -> Any:
    def numbers(*names: str) -> list[float]:
        return [float(shape.attrib[name]) for name in names]

    if shape.tag == "box":
        return turn(box(*numbers("xtl", "ytl", "xbr", "ybr")), shape.get("rotation"))
    if shape.tag == "ellipse":
        return turn(ellipse(*numbers("cx", "cy", "rx", "ry")), shape.get("rotation"))
    if shape.tag == "mask":
        left, top, height, width = map(int, numbers("left", "top", "height", "width"))
        runs = list(map(int, shape.attrib["rle"].split(",")))
        return decode(runs, height, width).polygon() + (left, top)  # noqa: RUF005
    if shape.tag not in ("polygon", "polyline", "points"):
        raise Unreadable(f"a <{shape.tag}> is no outline of text; remove it")
    values = re.findall(r"[^\s,;]+", shape.attrib["points"])
    return values if shape.tag == "polygon" else stroke(values)


FORMAT = Format(
    lambda file: file.head[0] == "<" and re.search(r"<annotations[\s>]", file.head),
    each_file(read),
    upright=True,
)
