"""A file's lines, each split into its leading numbers and the rest."""

import csv
import re
from collections.abc import Sequence
from typing import NamedTuple

from mt_labels.formats.record import Record

NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
START = re.compile(rf'"?{NUMBER}"?(?:(?:\s*[,;]\s*|\s+)(?:" ?)?{NUMBER}"?){{3}}|\d+,\d+,#')
_SEPARATOR = re.compile(r"(?:[-+]?\d+,\d+(?=[;\t])|[^\s,;]+) *([,;\t]?)")
_QUOTED_SCORE = re.compile(r'"[01](?:\.\d+)?"')
_HEADER = re.compile(r"""["'#\s]*(?:x_?(?:[01]|min)?|left)["']?[\s,;]+["']?(?:y|top)""", re.I)


class Line(NamedTuple):
    number: int
    text: str
    separator: str | None
    values: list[float]
    """The numbers that it starts with."""
    rest: str | None
    """What follows them."""

    @property
    def plain(self) -> bool:
        """Whether a word follows that cannot be the tail of a number, as in ``1,250 km``."""
        return self.rest is not None and not self.rest[:1].isdigit()

    def after(self, count: int) -> str:
        if count == len(self.values):
            return self.rest or ""
        return self.text.split(self.separator, count)[count].strip()


def split_lines(record: Record, detections: bool) -> list[Line]:
    table: list[Line] = []
    with record.at(None):
        lines = list(record.file.lines())
        padded = _is_padded([text for _, text in lines if text[-1] in ",;"], len(lines))
        for number, text in lines:
            separator = (match[1] or None) if (match := _SEPARATOR.match(text)) else ","
            if not text[0].isdigit():
                comment = text[0] == "#" and not START.search(text[:200])
                if comment or (not table and _HEADER.match(text)):
                    continue
                if text[0] == '"' and separator:
                    text = _without_quotes(text, separator)
            text = text.rstrip(",;") if padded else text
            # Where commas do not separate, they are a spreadsheet's decimal points.
            fields = (text if separator == "," else text.replace(",", ".")).split(separator)
            values: list[float] = []
            rest = None
            try:
                values.extend(map(float, fields))
            except ValueError:
                rest = text.split(separator, len(values))[-1].strip()
                if detections and len(values) % 2 == 0 and _QUOTED_SCORE.fullmatch(rest):
                    values, rest, text = [*values, float(rest[1:-1])], None, text.replace('"', "")
            table.append(Line(number, text, separator, values, rest))
    return table


def _is_padded(open_ended: Sequence[str], lines: int) -> bool:
    """Whether separators at the ends of a file's lines are empty cells, and not punctuation."""
    worded = any(not text[-2].isdigit() for text in open_ended)
    return any(text[-2] in '#",;' for text in open_ended) or (
        worded and len(open_ended) == lines > 2
    )


def _without_quotes(text: str, separator: str) -> str:
    try:
        return separator.join(next(csv.reader([text], delimiter=separator)))
    except csv.Error:
        return text
