"""Where a line's coordinates end. One line cannot say, so the whole set decides."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from mt_labels.formats.label_file import Unreadable

from .lines import NUMBER, Line

_THOUSANDS = re.compile(r"\d{1,3},\d{3}")
SCRIPT = re.compile(
    r"(?:Arabic|Bangla|Chinese|Hindi|Japanese|Korean|Latin|Mixed|None|Symbols?|null)\s*[,;\t]", re.I
)
CTW_PREFIX = "####"
_QUAD, _BOX = 8, 4
_CTW_POINTS, _CTW_2017_NUMBERS = 14, 32


@dataclass(frozen=True)
class Layout:
    name: str = "icdar"
    count: int | None = None
    """How many coordinates the lines with plain words all have."""
    exact: bool = False
    """Whether every line has that many."""
    column: str = ""
    """What stands between the coordinates and the text: a score, script, difficult or ####."""


def survey(lines: Sequence[Line], scored: bool) -> Layout:
    """The layout that fits the set, trying the most particular first. ``scored`` allows scores."""
    if not lines:
        return Layout()
    lengths = {len(line.values) for line in lines}
    # Only where a plain word follows is it sure that all the numbers are coordinates.
    sure = {len(line.values) for line in lines if line.plain and not _is_broken(line)}
    polygons = {count for count in sure if count >= 6 and count % 2 == 0}
    if sum(map(_is_box_and_offsets, lines)) > len(lines) / 2:
        return Layout("ctw1500-2017", _CTW_2017_NUMBERS, exact=True)
    if scored and _end_in_scores(lines):
        return Layout(count=_BOX if lengths == {_BOX + 1} else None, column="score")
    if all(line.rest is not None and SCRIPT.match(line.rest) for line in lines):
        return Layout("mlt", column="script")
    if lengths == {_QUAD + 1} and all(line.values[_QUAD] in (0, 1) and line.rest for line in lines):
        return Layout(count=_QUAD, exact=True, column="difficult")
    if _have_ctw_prefix(lines, sure):
        return Layout("ctw1500", column=CTW_PREFIX)
    if not polygons and max(lengths) < _QUAD and (_BOX in sure or lengths <= {_BOX, _BOX + 1}):
        return Layout("icdar2013", _BOX, exact=True)
    return Layout(count=min(polygons) if len(polygons) == 1 and min(polygons) >= _QUAD else None)


def _end_in_scores(lines: Sequence[Line]) -> bool:
    """A line without its score is a fault to report, but a few numeric texts are not scores."""
    left_over = [line.values[-1] for line in lines if len(line.values) % 2]
    half = len(lines) / 2
    return len(left_over) > half or (len(left_over) == half and any(0 < v < 1 for v in left_over))


def _have_ctw_prefix(lines: Sequence[Line], counts: set[int]) -> bool:
    """A set in which most texts are a longer ignore mark has the prefix too, and nothing after."""
    marked = [line for line in lines if (line.rest or "").startswith(CTW_PREFIX)]
    worded = any(line.after(len(line.values)).strip("#") for line in marked)
    return len(marked) > len(lines) / 2 and (worded or 2 * _CTW_POINTS in counts)


def count_coordinates(line: Line, layout: Layout, scored: bool) -> int:
    """How many of the line's numbers are coordinates."""
    found, usual = len(line.values), layout.count
    if layout.exact and usual:
        if found < usual:
            raise _malformed(line, f"{usual} numbers")
        return usual
    if found == usual and layout.column != "score":
        return found
    if found < 2 or _is_broken(line):
        raise _malformed(line, "x1,y1,x2,y2,... and then the text")
    if layout.column == "score":
        if found % 2 == 0:
            raise _malformed(line, "x, y pairs and then a score, as on the other lines")
        return found - 1
    if line.plain and found % 2 == 0:
        return found
    return _before_numeric_text(line, layout, scored)


def _before_numeric_text(line: Line, layout: Layout, scored: bool) -> int:
    """The count on a line whose text, if it has one, starts with a number."""
    found, usual = len(line.values), layout.count
    paired, odd = found - found % 2, found % 2 == 1
    if usual and found > usual:
        more_points = found - usual > 4 and _are_near(line.values[:paired], usual)
        return paired if more_points else usual
    too_few = found < _QUAD and (odd or usual is not None)
    one_missing = odd and (layout.column or (usual and line.plain))
    if too_few or one_missing:
        raise _malformed(line, f"{usual} coordinates" if usual else "x, y pairs")
    return found - 2 if not scored and _ends_in_thousands(line) else paired


def _ends_in_thousands(line: Line) -> bool:
    """Whether the last pair is a text like ``1,250``, being far from the other points."""
    before = len(line.values) - 2
    if before < _QUAD or before % 2 or line.rest is not None:
        return False
    return bool(_THOUSANDS.fullmatch(line.after(before))) and not _are_near(line.values, before)


def _is_broken(line: Line) -> bool:
    """Whether what follows the numbers is a mistyped coordinate and more of them."""
    if not line.rest or line.rest[0] in '"#' or (line.separator or " ") not in line.rest:
        return False
    later = line.rest.split(line.separator)[1:]
    numbers = sum(re.fullmatch(NUMBER, field.strip()) is not None for field in later)
    return numbers >= (1 if len(line.values) < 8 else 3) and not SCRIPT.match(line.rest)


def _are_near(values: Sequence[float], count: int) -> bool:
    """Whether the numbers after the first ``count`` could be further points of the same shape."""
    axes = values[0:count:2], values[1:count:2]
    reach = max(max(axis) - min(axis) for axis in axes) * (len(values) - count) / 2
    bounds = [(min(axis) - reach, max(axis) + reach) for axis in axes]
    return all(bounds[i % 2][0] <= v <= bounds[i % 2][1] for i, v in enumerate(values[count:]))


def _is_box_and_offsets(line: Line) -> bool:
    if len(line.values) != 32:
        return False
    x0, y0, x1, y1, *offsets = line.values
    sides = (x1 - x0, offsets[::2]), (y1 - y0, offsets[1::2])
    return all(abs(min(axis)) + abs(max(axis) - side) <= side / 4 for side, axis in sides)


def _malformed(line: Line, expected: str) -> Unreadable:
    return Unreadable(
        f"expected {expected}, found {len(line.values)} numbers at the start of "
        f"{line.text!r:.90}; fix or remove the line"
    )
