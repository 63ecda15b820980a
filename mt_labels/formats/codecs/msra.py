"""MSRA-TD500: ``index difficult x y w h radians``, turned about the centre."""

import math
import re
from collections.abc import Iterator

from mt_labels.formats.label_file import LabelFile, Unreadable
from mt_labels.formats.record import Format, Record, each_file

from .shapes import box, turn

_LINE = re.compile(r"\d+\s+[01](?:\s+-?[\d.]+){4}\s+-?\d(?:\.\d+)?(?:[eE]-?\d+)?")


def recognise(file: LabelFile) -> bool:
    if file.suffix == ".gt":
        return any(len(line.split()) == 7 for line in file.first_lines)
    return bool(file.first_lines) and all(map(_LINE.fullmatch, file.first_lines))


def read(file: LabelFile) -> Iterator[Record]:
    record = Record(file)
    for number, line in file.lines():
        with record.at(number):
            if len(fields := re.split(r"[\s,;]+", line)) != 7:
                raise Unreadable(
                    f"expected index difficult x y w h angle, found {line!r:.90}; fix or remove it"
                )
            _, difficult, x, y, width, height, angle = map(float, fields)
            corners = turn(box(x, y, x + width, y + height), math.degrees(angle))
            record.add(corners, mark="difficult" if difficult else "")
    yield record


FORMAT = Format(recognise, each_file(read), per_photo=True, benchmark="msra-td500")
