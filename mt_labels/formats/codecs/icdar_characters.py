"""ICDAR2013's characters: ``R G B cx cy x1 y1 x2 y2 "c"``, with # before a blank one."""

import re
from collections.abc import Iterator

import numpy as np

from mt_labels.formats.label_file import LabelFile, Unreadable
from mt_labels.formats.record import Format, Record, Shapes, each_file, true_characters

from .shapes import box

_LINE = re.compile(r'(#?)\s*(?:-?\d+\s+){5}((?:-?\d+\s+){4})"(.{0,2})"')


def read(file: LabelFile) -> Iterator[Record]:
    record, shapes, texts, blank = Record(file), Shapes(), [], []
    for number, line in file.lines():
        with record.at(number):
            if not (match := _LINE.fullmatch(line)):
                raise Unreadable(
                    f'expected R G B cx cy x1 y1 x2 y2 "c", found {line!r:.90}; fix or remove it'
                )
            shapes.add(box(*match[2].split()))
            texts.append(match[3])
            blank.append(bool(match[1]) or not match[3].strip())
    record.characters = true_characters(shapes.polygons(), texts, np.full(len(texts), -1), blank)
    yield record


FORMAT = Format(
    lambda file: (
        2 * sum(bool(_LINE.fullmatch(line)) for line in file.first_lines) > len(file.first_lines)
    ),
    each_file(read),
    per_photo=True,
    benchmark="icdar2013",
)
