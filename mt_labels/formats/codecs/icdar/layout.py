"""Where a line's coordinates end. One line cannot say, so the whole set decides."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from mt_labels.formats.label_file import Unreadable

from .lines import NUMBER, Line

_THOUSANDS = re.compile(r"\d{1,3},\d{3}")
SCRIPT = re.compile(
    r"(?:Arabic|Bangla|Chinese|Hindi|Japanese|Korean|Latin|Mixed|None|Symbols?|null)\s*[,;\t]", re.I
)
_CLASS_AND_FLAG = re.compile(r"([^\s,;]+)([\s,;]+)[012]")
CLASS_LAST = re.compile(r"(?P<text>.*)[,;\t]\s*(?P<name>[^\W\d][\w.-]*)")
CLASS_FIRST = re.compile(r"(?P<name>[^\W\d][\w.-]*)\s*[,;\t](?P<text>.*)")
CTW_PREFIX = "####"
QUAD, BOX = 8, 4
_CTW_POINTS, _CTW_2017_NUMBERS = 14, 32
_RARE, _NEARLY_ALL = 0.02, 0.85
_MANY = 10
_FEW_CLASSES = 20


@dataclass(frozen=True)
class Layout:
    name: str = "icdar"
    count: int | None = None
    """How many coordinates the lines with plain words all have."""
    exact: bool = False
    """Whether every line has that many."""
    column: str = ""
    """What follows the coordinates: a score, script, difficult, class or ####."""
    rare: frozenset[int] = frozenset()
    """Other counts, which too few lines have to speak for the set."""
    spaced_boxes: bool = False
    """Whether lines with spaces are boxes among polygons with commas, as CVAT writes them."""
    class_cell: re.Pattern[str] | None = None
    """Divides what follows the coordinates into a text and a class's name."""
    scores_last: bool = False
    """Whether a score follows the text."""
    indexed: bool = False
    """Whether a number that is no coordinate comes first."""


DOTA = Layout("dota", QUAD, exact=True)
XYWH = Layout("xywh", BOX, exact=True)
INDEXED = Layout("indexed", indexed=True)
_ANY_LAST = re.compile(r"(?P<text>.*)[,;\t]\s*(?P<name>.*)")
PICK = Layout("pick", QUAD, exact=True, indexed=True, class_cell=_ANY_LAST)


def survey(lines: Sequence[Line], scored: bool) -> Layout:
    """The layout that most lines fit, the most particular first. ``scored`` allows scores."""
    if not lines:
        return Layout()

    def most(test: Callable[[Line], object], among: Iterable[Line] = lines) -> bool:
        return sum(map(bool, map(test, among))) > len(lines) / 2

    lengths = Counter(len(line.values) for line in lines)
    worded = [line for line in lines if line.rest is not None]
    # Only where a plain word follows is it sure that all the numbers are coordinates.
    sure = Counter(len(line.values) for line in worded if line.plain and not _is_broken(line))
    if lengths[_CTW_2017_NUMBERS] and most(_is_box_and_offsets):
        return Layout("ctw1500-2017", _CTW_2017_NUMBERS, exact=True)
    if scored and _end_in_scores(lines):
        return Layout(count=BOX if lengths[BOX + 1] > len(lines) / 2 else None, column="score")
    if most(lambda line: SCRIPT.match(line.rest or ""), worded):
        return Layout("mlt", column="script")
    if sure[QUAD + 1] and most(_has_flag, worded):
        return Layout(count=QUAD, exact=True, column="difficult")
    if _have_ctw_prefix(lines, set(sure)):
        return Layout("ctw1500", column=CTW_PREFIX)
    if sure[QUAD] and _are_classes_and_flags(lines):
        return DOTA
    if lengths[QUAD + 1] >= _MANY and sum(map(_ends_in_bit, lines)) > len(lines) * _NEARLY_ALL:
        return Layout(count=QUAD, exact=True, column="class")
    spaced = sum(line.separator is None and BOX <= len(line.values) < QUAD for line in lines)
    commas = sum(line.separator == "," and len(line.values) >= 6 for line in lines)
    mixed = spaced > 0 and commas > 0
    short = sum(count for length, count in lengths.items() if BOX <= length < QUAD)
    boxes = max(lengths[BOX] + lengths[BOX + 1], short if sure[BOX] > sure[6] else 0)
    if boxes > len(lines) / 2 and not mixed:
        return Layout("icdar2013", BOX, exact=True)
    return replace(_polygons(sure), spaced_boxes=mixed)


def _polygons(sure: Counter[int]) -> Layout:
    counts = Counter(
        {count: lines for count, lines in sure.items() if count >= 6 and count % 2 == 0}
    )
    if not counts:
        return Layout()
    usual, lines = counts.most_common(1)[0]
    others = counts.total() - lines
    if usual < QUAD or others > max(1, lines * _RARE) or lines < 3 * others:
        return Layout()
    return Layout(count=usual, rare=frozenset(counts) - {usual})


def _ends_in_bit(line: Line) -> bool:
    return len(line.values) == QUAD + 1 and line.values[QUAD] in (0, 1)


def _has_flag(line: Line) -> bool:
    return _ends_in_bit(line) and line.plain


def _are_classes_and_flags(lines: Sequence[Line]) -> bool:
    """DOTA's few classes, each before a digit. A text such as ``Gate 1`` is only one of many."""
    found = [
        (match[1], line.separator)
        for line in lines
        if line.rest and line.rest[-1] in "012" and (match := _CLASS_AND_FLAG.fullmatch(line.rest))
        if (match[2].strip(" ") or None) == line.separator
    ]
    spaced = all(separator is None for _, separator in found)
    few = len(set(found)) <= max(len(found) / 2, _FEW_CLASSES if spaced else 0)
    return len(found) > len(lines) / 2 and few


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
    if layout.spaced_boxes and line.separator is None and BOX <= found < QUAD:
        return BOX
    if usual == BOX and found >= QUAD and not layout.column and _is_polygon_among_boxes(line):
        return found - found % 2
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


def _is_polygon_among_boxes(line: Line) -> bool:
    """Otherwise its first two points would be read as a box, and the rest as its text."""
    return are_near(line.values[:QUAD], BOX)


def _before_numeric_text(line: Line, layout: Layout, scored: bool) -> int:
    """The count on a line whose text, if it has one, starts with a number."""
    found, usual = len(line.values), layout.count
    paired, odd = found - found % 2, found % 2 == 1
    if usual and found > usual:
        likely = found - usual >= 4 or paired in layout.rare
        return paired if likely and are_near(line.values[:paired], usual) else usual
    too_few = found < QUAD and (odd or usual is not None) and paired not in layout.rare
    one_missing = odd and (layout.column or (usual and line.plain))
    if too_few or one_missing:
        raise _malformed(line, f"{usual} coordinates" if usual else "x, y pairs")
    return found - 2 if not scored and ends_in_thousands(line) else paired


def ends_in_thousands(line: Line) -> bool:
    """Whether the last pair is a text like ``1,250``, being far from the other points."""
    before = len(line.values) - 2
    if before < QUAD or before % 2 or line.rest is not None:
        return False
    return bool(_THOUSANDS.fullmatch(line.after(before))) and not are_near(line.values, before)


def _is_broken(line: Line) -> bool:
    """Whether what follows the numbers is a mistyped coordinate and more of them."""
    if not line.rest or line.rest[0] in '"#' or (line.separator or " ") not in line.rest:
        return False
    later = line.rest.split(line.separator)[1:]
    numbers = sum(re.fullmatch(NUMBER, field.strip()) is not None for field in later)
    return numbers >= (1 if len(line.values) < 8 else 3) and not SCRIPT.match(line.rest)


def are_near(values: Sequence[float], count: int) -> bool:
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
