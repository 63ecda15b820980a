"""Sets of lines whose numbers are not what they seem. Reading them as points would be wrong."""

import re
from collections.abc import Callable, Sequence

from mt_labels.formats.codecs.pending import are_shares, are_sizes

from .layout import BOX, CLASS_FIRST, CLASS_LAST, QUAD, Layout, are_near, ends_in_thousands
from .lines import Line

_HEADER = "start each file with a line of column names"
_SAMPLE, _ENOUGH = 200, 5
TRAILING_SCORE = re.compile(r"\s*[,;\t]\s*(0\.\d+|1\.0+)$")
_MOST_CLASSES = 100


def doubt(lines: Sequence[Line], layout: Layout) -> str | None:
    """The question to ask about a set whose lines do not fit the layout; None if they do."""
    if layout.name == "ctw1500-2017":
        return None
    lines = _sample(lines)

    def most(test: Callable[[Line], object]) -> bool:
        return sum(bool(test(line)) for line in lines) > len(lines) / 2

    if are_shares([line.values for line in lines]):
        return f"the numbers seem to be shares of the photo's size; give pixels, or {_HEADER}"
    if most(_is_class_and_box) and _count_from_nought(lines):
        return (
            "these seem to be YOLO lines that are not normalised. If each is a class, a centre "
            "and a size in pixels, give --format yolo-pixels; if it is x0, y0, x1, y1 and a text, "
            f"--format icdar2013; otherwise {_HEADER}"
        )
    if most(_leads_with_index):
        return (
            "the first column seems to be an index or a class, not a coordinate. Give --format "
            "indexed for index, points, text; --format pick if a class follows the text; or "
            "--format polygons if it is a coordinate"
        )
    if layout.count == BOX and are_sizes([e.values for e in lines if BOX <= len(e.values) < QUAD]):
        return (
            "the third and fourth numbers seem to be a width and a height, not a corner. Give "
            f"--format xywh for x, y, width, height, --format icdar2013 for corners, or {_HEADER}"
        )
    if layout.count != BOX and most(lambda line: len(line.values) in (6, 7)):
        return (
            "six coordinates make neither a box nor a quad; give --format polygons if they are "
            f"triangles, or {_HEADER}"
        )
    if layout.count is None and not layout.column and most(_ends_astray):
        return (
            "the last two numbers lie far from the other points. Give --format icdar2015 if they "
            "are a text, --format dota for a class and a flag, --format polygons for a point, "
            f"or {_HEADER}"
        )
    return None


def trailing_scores(lines: Sequence[Line]) -> bool:
    """Whether most texts are followed by a cell between 0 and 1."""
    lines = _sample(lines)
    scored = (line.rest and line.separator and TRAILING_SCORE.search(line.rest) for line in lines)
    return sum(map(bool, scored)) > max(len(lines) / 2, 1)


def leading_scores(lines: Sequence[Line]) -> bool:
    """Whether most coordinates are followed by a number between 0 and 1."""
    lines = _sample(lines)
    scored = (len(e.values) % 2 and 0 < e.values[-1] < 1 < max(e.values) for e in lines)
    return sum(map(bool, scored)) > max(len(lines) / 2, 1)


def class_cell(lines: Sequence[Line], layout: Layout) -> re.Pattern[str] | None:
    """The pattern of a set in which nearly every text stands beside one of a few names."""
    rests = [
        line.after(min(layout.count or len(line.values), len(line.values)))
        for line in _sample(lines)
        if line.rest
    ]
    for pattern in (CLASS_LAST, CLASS_FIRST) if len(rests) >= _ENOUGH else ():
        found = [match for rest in rests if (match := pattern.fullmatch(rest))]
        names, texts = ({match[group] for match in found} for group in ("name", "text"))
        if len(found) >= 0.9 * len(rests) and len(names) < min(len(texts), len(found) / 2):
            return pattern
    return None


def _sample(lines: Sequence[Line]) -> Sequence[Line]:
    return lines[:: len(lines) // _SAMPLE + 1]


def _is_class_and_box(line: Line) -> bool:
    """The fifth number is a height, and so no score."""
    return len(line.values) in (5, 6) and line.rest is None and line.values[4] > 1


def _count_from_nought(lines: Sequence[Line]) -> bool:
    """Whether the first numbers look like classes: few, whole and close together."""
    firsts = [line.values[0] for line in lines]
    usual = sorted(firsts)[: len(firsts) - len(firsts) // 10]
    dense = usual[-1] < 10 or (
        usual[0] <= 1 and usual[-1] < min(3 * len(set(usual)), _MOST_CLASSES)
    )
    return dense and all(first >= 0 and first % 1 == 0 for first in usual)


def _leads_with_index(line: Line) -> bool:
    """Whether the points make far more sense from the second number on.

    Of an odd count of numbers, either the first or the last is not a coordinate. The one that
    is has others of its axis near it.
    """
    values = line.values[: len(line.values) - 1 + len(line.values) % 2]
    if (
        len(values) <= QUAD
        or values[0] % 1
        or not 0 <= values[0] <= max(line.number, _MOST_CLASSES)
    ):
        return False
    first, *axis, last = values[::2]
    if len(line.values) % 2 == 0 and min(axis) - first <= max(axis) - min(axis):
        return False  # As it stands, the line is a polygon too.
    first_gap, last_gap = (min(abs(end - value) for value in axis) for end in (first, last))
    return first_gap > 3 * last_gap + 5


def _ends_astray(line: Line) -> bool:
    before = len(line.values) - 2
    astray = before >= QUAD and before % 2 == 0 and not are_near(line.values, before)
    return astray and not ends_in_thousands(line)
