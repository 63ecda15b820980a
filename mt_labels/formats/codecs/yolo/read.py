"""YOLO's lines as records."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial

from mt_labels.formats.codecs.shapes import box
from mt_labels.formats.label_file import LabelFile, Unreadable
from mt_labels.formats.record import MALFORMED, Options, Record, each_file

_START = re.compile(r"\d+(?:\.0+)?(?:[ \t]+-?(?:[01](?:\.\d*)?|\.\d+|\d\.?\d*e-\d+)(?!\S)){4}")
_NAME_FILES = ("classes.txt", "obj.names", "data.yaml", "dataset.yaml", "data.yml")
_LEVELS = 3


def recognise(file: LabelFile) -> bool:
    return any(_START.match(line) and "." in line for line in file.first_lines)


def read(files: Sequence[LabelFile], options: Options) -> Iterator[Record]:
    firsts = {file.folder: file for file in files}
    names = cache(lambda folder: _class_names(firsts[folder]))
    return each_file(partial(_read_one, names=names))(files, options)


def _read_one(file: LabelFile, names: Callable[[str], Mapping[int, str]]) -> Iterator[Record]:
    record = Record(file)
    record.relative = True
    for number, line in file.lines():
        with record.at(number):
            label, *values = map(float, line.split())
            score = values.pop() if len(values) % 2 else None
            if len(values) < 4 or not all(-1 <= value <= 2 for value in values):
                raise Unreadable(
                    "expected a class and at least four shares of the photo's size, found "
                    f"{line!r:.90}; fix or remove the line"
                )
            if score is not None and not file.detections:
                record.note("a number after the coordinates is read as a score")
            attributes = {"shape_type": "rectangle" if len(values) == 4 else "polygon"}
            if len(values) == 4:
                x, y, width, height = values
                values = box(x - width / 2, y - height / 2, x + width / 2, y + height / 2)
            class_name = names(file.folder).get(int(label), str(int(label)))
            record.add(values, score=score, class_name=class_name, attributes=attributes)
    yield record


def _class_names(file: LabelFile) -> Mapping[int, str]:
    """From the nearest list of names in or above the file's folder."""
    import yaml

    for level in range(_LEVELS):
        for name in _NAME_FILES:
            listing = file.beside("../" * level + name)
            with suppress(*MALFORMED, yaml.YAMLError):
                if name.endswith(("txt", "names")):
                    return dict(enumerate(line for _, line in listing.lines()))
                names = yaml.load(listing.text(), yaml.BaseLoader)["names"]
                pairs = names.items() if isinstance(names, dict) else enumerate(names)
                return {int(key): value for key, value in pairs if isinstance(value, str)}
    return {}
