"""Total-Text: numpy arrays printed into text files, or the same table in MATLAB files."""

import re
from collections.abc import Iterator
from typing import Any

from mt_labels.formats.label_file import BLANK, LabelFile, Unreadable
from mt_labels.formats.record import Format, Record, each_file

from .matlab import is_matlab, load_matlab

_START = re.compile(r"(?m)^[ \t\ufeff]*x\s*:")
_ENTRY = re.compile(
    r"""\s*\[\[([^\]]*)\]\]\s*,\s*y\s*:\s*\[\[([^\]]*)\]\]
    (?:\s*,\s*ornt\s*:\s*\[([^\]]*)\])?
    (?:\s*,\s*transcriptions\s*:\s*\[(.*)\])?[\s,;\x1a]*""",
    re.X | re.S,
)
_STRING = re.compile(r"""u?(['"])(.*)\1""", re.S)
_ESCAPE = re.compile(r"\\(?:x([0-9a-f]{2})|u([0-9a-f]{4})|([\\'\"]))")


def read_text(file: LabelFile) -> Iterator[Record]:
    record = Record(file)
    # Long arrays wrap, so an entry runs to the next "x:" and not to the end of its line.
    before, *entries = _START.split(file.text())
    if title := before.strip(BLANK + "\n"):
        record.fail(f"expected a line that starts with x:, found {title!r:.60}; remove it", 1)
    line = 1 + before.count("\n")
    for entry in entries:
        with record.at(line):
            if not (match := _ENTRY.fullmatch(entry)):
                raise Unreadable(
                    "expected x: [[...]], y: [[...]], ornt: [...], transcriptions: [...], found "
                    f"{'x:' + entry.strip()!r:.90}; fix or remove the entry"
                )
            xs, ys = (axis.replace(",", " ").split() for axis in match.group(1, 2))
            _add(record, xs, ys, _string(match[4]), _string(match[3]))
        line += entry.count("\n")
    yield record


def read_matlab(file: LabelFile) -> Iterator[Record]:
    record = Record(file)
    for row, cells in enumerate(load_matlab(file, "polygt")["polygt"], 1):
        with record.at(row):
            _, xs, _, ys, text, orientation = (cell.ravel().tolist() for cell in cells)
            _add(record, xs, ys, "".join(text), "".join(orientation))
    yield record


def _add(record: Record, xs: list[Any], ys: list[Any], text: str, orientation: str) -> None:
    if len(xs) != len(ys):
        raise Unreadable(f"{len(xs)} x values but {len(ys)} y values; add the missing ones")
    points = xs + ys
    points[::2], points[1::2] = map(float, xs), map(float, ys)
    attributes = {"orientation": orientation} if orientation not in ("", "#") else {}
    record.add(points, text, "#" if (text or orientation) == "#" else "", attributes=attributes)


def _string(literal: str | None) -> str:
    """The value of a Python 2 string literal, or of none."""
    text = (literal or "").strip()
    if match := _STRING.fullmatch(text):
        return _ESCAPE.sub(lambda m: m[3] or chr(int(m[1] or m[2], 16)), match[2])
    return text


TEXT = Format(
    lambda file: any(re.match(r"x\s*:\s*\[", line) for line in file.first_lines),
    each_file(read_text),
    per_photo=True,
    benchmark="total-text",
)
MATLAB = Format(
    lambda file: is_matlab(file, "polygt"),
    each_file(read_matlab),
    per_photo=True,
    benchmark="total-text",
)
