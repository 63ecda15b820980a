"""A file's lines, each split into its leading numbers and the rest."""

import csv
import re
from collections.abc import Sequence
from typing import NamedTuple

from mt_labels.formats.codecs.columns import parse_header
from mt_labels.formats.codecs.pending import CORNERS, POINTS
from mt_labels.formats.record import Record

NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
START = re.compile(rf'"?{NUMBER}"?(?:(?:\s*[,;]\s*|\s+)(?:" ?)?{NUMBER}"?){{3}}|\d+,\d+,#')
_SEPARATOR = re.compile(r"(?:[-+]?\d+,\d+(?=[;\t])|[^\s,;]+) *([,;\t]?)")
_QUOTED = re.compile(r'"[^"]*"')
_QUOTED_SCORE = re.compile(r'"[01](?:\.\d+)?"')
DOTA_NOTE = re.compile(r"(imagesource|gsd|acquisition dates?)\s*:\s*(.*)", re.I)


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
        padded = any(text[-1] in ",;" for _, text in lines) and _is_padded([t for _, t in lines])
        for number, text in lines:
            separator = (match[1] or None) if (match := _SEPARATOR.match(text)) else ","
            if not text[0].isdigit():
                comment = text[0] == "#" and not START.search(text[:200])
                if said := DOTA_NOTE.fullmatch(text):
                    record.attributes[said[1]] = said[2]
                if comment or said or (not table and _names_points(text)):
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


def _names_points(text: str) -> bool:
    """Such a header makes the file a table, unless the user has named another format."""
    header = parse_header(text)
    return (
        header is not None
        and header.shape == tuple(range(len(header.shape)))
        and header.reading in (POINTS, CORNERS)
    )


def _is_padded(lines: Sequence[str]) -> bool:
    """Whether separators at the ends of a file's lines are empty cells, and not punctuation.

    Spreadsheets give all rows the same number of cells, so one text that is a comma shows nothing.
    """
    open_ended = [text for text in lines if text[-1] in ",;"]
    if len(open_ended) == len(lines):
        worded = len(lines) > 2 and any(not text[-2].isdigit() for text in lines)
        if worded or any(text[-2] in '#"' or text[-3:] == text[-1] * 3 for text in lines):
            return True
    separator = open_ended[0][-1]
    widths = {_QUOTED.sub("", text).count(separator) for text in lines}
    return len(widths) == 1 < len(lines) and any(text[-2] in '#",;' for text in open_ended)


def _without_quotes(text: str, separator: str) -> str:
    try:
        return separator.join(next(csv.reader([text], delimiter=separator)))
    except csv.Error:
        return text
