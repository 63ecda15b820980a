"""Text tables: the header line, what its names say of the shapes, and the rows under it."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import count, takewhile
from typing import NamedTuple

from mt_labels.formats.label_file import BLANK, LabelFile, Unreadable

from .fields import TEXT, plain_name
from .pending import CENTRE, CORNERS, POINTS, SIZES

_SEPARATORS = ("\t", ",", ";", "|", " ")
_NUMBERS = re.compile(r"[-+.\d]+[\s,;]+[-+.\d]+[\s,;]")
_NUMBER_PAIR = re.compile(r"\b\d+[\s,;]+\d")
_AFFIX = re.compile(r"^(?:boundingbox|bndbox|bbox|box|rect|bb)(?=[a-z]\w*$)|(?<=.)(?:px|pixels)$")
_SYNONYMS = {
    alias: name
    for name, aliases in {
        "left": "xmin minx xtl startx xstart xleft topleftx xtopleft tlx",
        "top": "ymin miny ytl starty ystart ytop toplefty ytopleft tly",
        "right": "xmax maxx xbr endx xend xright bottomrightx xbottomright brx",
        "bottom": "ymax maxy ybr endy yend ybottom bottomrighty ybottomright bry",
        "trx": "xtr toprightx xtopright",
        "try": "ytr toprighty ytopright",
        "blx": "xbl bottomleftx xbottomleft",
        "bly": "ybl bottomlefty ybottomleft",
        "cx": "xc xcenter xcentre centerx centrex",
        "cy": "yc ycenter ycentre centery centrey",
        "w": "width",
        "h": "height",
    }.items()
    for alias in aliases.split()
}
_BOXES = (
    (POINTS, "left top trx try right bottom blx bly"),
    (CORNERS, "left top right bottom"),
    (CORNERS, "x1 y1 x2 y2"),
    (CORNERS, "x0 y0 x1 y1"),
    (CENTRE, "cx cy w h"),
    *((SIZES, f"{corner} w h") for corner in ("left top", "x y", "x0 y0", "x1 y1")),
)
_POLYGON_CELLS = ("points", "polygon", "poly", "quad", "vertices", "segmentation")
_BOX_CELLS = ("xyxy", "xywh", "bbox", "box", "boundingbox", "coords", "coordinates")
VIA_CELL = "regionshapeattributes"
_NUMBER_LIST = re.compile(r"\d(?:[][(),;\s]+-?[\d.]+){3}")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")
_DECIMAL = re.compile(r"(?![1-9]\d{0,2}[.,]\d{3}$)\d+([.,])\d+")
_SAMPLE = 100_000
CELL = "cell"


class Header(NamedTuple):
    row: int
    """How many lines that are not empty come before it."""
    separator: str
    names: tuple[str, ...]
    plain: tuple[str, ...]
    reading: str
    shape: tuple[int, ...]
    """The columns that hold the shape, in the order that ``reading`` takes them."""
    points_group: bool = False
    """Whether the table was saved where ``1.250`` may be over a thousand."""

    def fitted(self, cells: list[str], line: int) -> list[str]:
        """One cell a column. A text in the last column may hold separators without quotes."""
        width = len(self.names)
        while len(cells) > width and not cells[-1].strip():
            cells = cells[:-1]
        if len(cells) > width:
            tail = self.separator.join(cells[width - 1 :])
            more_points = _NUMBERS.match(tail) and not _THOUSANDS.fullmatch(tail)
            if self.plain[-1] not in TEXT or more_points:
                raise Unreadable(
                    f"{len(cells)} cells under {width} column names; put quotes around a cell "
                    f"that holds {self.separator!r}",
                    line,
                )
            cells = [*cells[: width - 1], tail]
        return [cell.strip() for cell in cells] + [""] * (width - len(cells))


def find_header(file: LabelFile) -> Header | None:
    """The line that names the columns of a shape. Titles may stand above it, but no numbers."""
    if file.head[:1] in "<{[" or _NUMBERS.match(file.head):
        return None
    for row, line in enumerate(file.first_lines):
        if _NUMBERS.match(line):
            break
        if not _NUMBER_PAIR.search(line) and (header := parse_header(line)):
            # In a list of words, "box" is one more word.
            listed = VIA_CELL in header.plain or _NUMBER_LIST.search(file.head)
            if header.reading == CELL and not listed:
                break
            return _with_unnamed(header._replace(row=row), file)
    return None


def _with_unnamed(header: Header, file: LabelFile) -> Header:
    """pandas saves its index, which may be the photo's name, in a first column with no name."""
    lines = re.split(r"[\r\n]+", file.margin + file.head[:4096])
    line = [line for line in lines if line.strip(BLANK)][header.row].strip(" \ufeff")
    unnamed = ("",) * (len(line) - len(line.lstrip(header.separator)))
    return header._replace(
        names=unnamed + header.names,
        plain=unnamed + header.plain,
        shape=tuple(column + len(unnamed) for column in header.shape),
    )


def header_of(file: LabelFile) -> Header:
    """The header of a file that is to be read as a table."""
    text = file.text()
    if (header := find_header(file)) is None:
        raise Unreadable("expected a first line that names the columns, such as x,y,w,h,text", 1)
    cells = re.findall(rf'"[^"\n]*"|[^\n{re.escape(header.separator)}]+', text[:_SAMPLE])
    marks = Counter(match[1] for cell in cells if (match := _DECIMAL.fullmatch(cell.strip('" '))))
    grouped = marks[","] >= max(marks["."], 1) or (header.separator == ";" and not marks)
    return header._replace(points_group=grouped)


@lru_cache(maxsize=64)
def parse_header(line: str) -> Header | None:
    for separator in _SEPARATORS:
        if separator in line and len(line) < 4096:
            names = [cell.strip() for cell in _cells(line.lstrip("# " + separator), separator)]
            while names and not names[-1]:
                names.pop()
            plain = tuple(map(plain_name, names))
            # Prose has the word "points" too, so only several names make a header of spaces.
            if (shape := _shape(plain)) and (separator != " " or shape[0] != CELL):
                return Header(0, separator, tuple(names), plain, *shape)
    return None


def rows_of(
    file: LabelFile, header: Header, *, quotes: bool = True
) -> Iterator[tuple[int, list[str]]]:
    """(line, cells) of the rows under the header, but for empty ones and repeats of the header."""
    lines = file.text().split("\n")
    start = [number for number, line in enumerate(lines) if line.strip(BLANK)][header.row]
    body = (line.strip(" \ufeff\x1a") + "\n" for line in lines[start + 1 :])
    spaced = header.separator == " " or header.separator + " " in lines[start]
    reader = csv.reader(
        body,
        delimiter=header.separator,
        skipinitialspace=spaced,
        quoting=csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE,
        strict=True,
    )
    number = start + 2
    try:
        for cells in reader:
            if start + 1 + reader.line_num > number and _holds_rows(cells, header):
                raise Unreadable(
                    "a quote that is not closed swallows the next rows; close it", number
                )
            filled = "".join(cells).strip(BLANK + "\n")
            if filled and tuple(map(str.strip, cells[: len(header.names)])) != header.names:
                yield number, cells
            number = start + 2 + reader.line_num
    except csv.Error as error:
        raise Unreadable(
            f"broken table ({error}); put quotes around the cell, and double those in it", number
        ) from None


def number_in(cell: str, header: Header) -> float:
    if _THOUSANDS.fullmatch(cell.replace(".", ",") if header.points_group else cell):
        raise Unreadable(f"{cell} may have decimals or thousands; write it as 1250 or 1.25")
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        columns = ", ".join(header.names[index] for index in header.shape[:8])
        raise Unreadable(
            f"expected numbers under {columns}, found {cell!r:.40}; fix or remove the row"
        ) from None


def _holds_rows(cells: Sequence[str], header: Header) -> bool:
    inner = (line for cell in cells if "\n" in cell for line in cell.split("\n"))
    return any(line.count(header.separator) >= len(header.names) - 1 for line in inner)


def _cells(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []


def _shape(plain: Sequence[str]) -> tuple[str, tuple[int, ...]] | None:
    """How the closest outline is given, and in which columns."""
    columns: dict[str, int] = {}
    for column, name in enumerate(plain):
        bare = _AFFIX.sub("", name)
        # Beside "bbox_width" or "w", a plain "width" is the photo's.
        if (key := _SYNONYMS.get(bare, bare)) not in columns or name not in ("width", "height"):
            columns[key] = column
    numbered = takewhile(
        lambda i: f"x{i}" in columns and f"y{i}" in columns, count(0 if "x0" in columns else 1)
    )
    if len(points := [columns[f"{axis}{i}"] for i in numbered for axis in "xy"]) > 4:
        whole = len(points) == sum(re.fullmatch(r"[xy]\d+", name) is not None for name in columns)
        return (POINTS, tuple(points)) if whole else None
    cells = [
        plain.index(name) for name in (*_POLYGON_CELLS, *_BOX_CELLS, VIA_CELL) if name in plain
    ]
    if not cells or plain[cells[0]] not in _POLYGON_CELLS:
        for reading, names in _BOXES:
            if all(name in columns for name in names.split()):
                return reading, tuple(columns[name] for name in names.split())
    return (CELL, (cells[0],)) if cells else None
