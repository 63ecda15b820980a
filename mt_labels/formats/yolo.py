"""YOLO: a class, then a box, turned box or polygon in shares of the photo's size, then a score."""

import re
from collections.abc import Iterator

from .label_file import LabelFile, Unreadable
from .record import Format, Record, each_file
from .shapes import box

_START = re.compile(r"\d+(?:\.0+)?(?:[ \t]+-?(?:[01](?:\.\d*)?|\.\d+|\d\.?\d*e-\d+)(?!\S)){4}")


def read(file: LabelFile) -> Iterator[Record]:
    record = Record(file)
    record.relative = True
    for number, line in file.lines():
        with record.at(number):
            values = list(map(float, line.split()))[1:]
            score = values.pop() if len(values) % 2 else None
            if len(values) < 4 or not all(-1 <= value <= 2 for value in values):
                raise Unreadable(
                    "expected a class and at least four shares of the photo's size, found "
                    f"{line!r:.90}; fix or remove the line"
                )
            if len(values) == 4:
                x, y, width, height = values
                values = box(x - width / 2, y - height / 2, x + width / 2, y + height / 2)
            record.add(values, score=score)
    yield record


FORMAT = Format(
    lambda file: any(_START.match(line) and "." in line for line in file.first_lines),
    each_file(read),
    per_photo=True,
    upright=True,
)
