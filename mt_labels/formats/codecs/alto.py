"""ALTO of any version. Lengths that are not pixels are read as shares of the page."""

from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element

import numpy as np

from mt_labels.formats.label_file import LabelFile, Unreadable
from mt_labels.formats.record import Format, Options, Record, coordinates, each_file_with

from .shapes import box, numbers_in
from .units import Piece, add_lines

_BOX = ("HPOS", "VPOS", "WIDTH", "HEIGHT")
_READ = (*_BOX, "CONTENT", "WC", "ID")


def read(file: LabelFile, options: Options) -> Iterator[Record]:
    root, numbers = file.xml()
    if len(pages := root.findall("Layout/Page")) != 1:
        raise Unreadable(f"expected one <Page>, found {len(pages)}; save one file a photo")
    (page,) = pages
    record = Record(file)
    record.hint = root.findtext("Description/sourceImageInformation/fileName", "").strip() or None
    scale = _scale(record, page, root.findtext("Description/MeasurementUnit", "").strip().lower())
    tags = {tag.get("ID", ""): tag.get("LABEL", "") for tag in root.iterfind("Tags/*")}
    engine = page.find(".//String[@WC]") is not None

    def piece(element: Element) -> Piece:
        return _piece(element, numbers[element], scale, tags)

    for line in page.iter("TextLine"):
        with record.at(numbers[line]):
            whole = _with_words(piece(line), list(map(piece, line.iterfind("String"))))
            add_lines(record, [whole], options.unit, engine=engine)
    yield record


def _scale(record: Record, page: Element, unit: str) -> tuple[float, float]:
    """What x and y are divided by."""
    width, height = (float(page.get(side) or 0) for side in ("WIDTH", "HEIGHT"))
    if unit in ("", "pixel"):
        record.set_size(height, width)
        return 1, 1
    if unit not in ("mm10", "inch1200"):
        raise Unreadable(f"the unit {unit!r:.30} is not pixel, mm10 or inch1200; fix it")
    if not (width > 0 and height > 0):
        raise Unreadable(f"lengths are in {unit}, but the <Page> has no size; export in pixels")
    record.relative = True
    record.note(f"lengths in {unit} are scaled so that the page fills the photo")
    return width, height


def _with_words(line: Piece, strings: list[Piece]) -> Piece:
    """eScriptorium and Transkribus put a whole line's text into one String."""
    if len(strings) == 1 and line.points is not None and " " in strings[0].text.strip():
        strings = [strings[0]._replace(points=None)]
    return line._replace(words=strings)


def _piece(
    element: Element, line: int, scale: tuple[float, float], tags: Mapping[str, str]
) -> Piece:
    polygon = element.find("Shape/Polygon")
    values = None if polygon is None else coordinates(numbers_in(polygon.get("POINTS", "")))
    attributes = {name.lower(): value for name, value in element.items() if name not in _READ}
    attributes["shape_type"] = "polygon" if values else "rectangle"
    if not values and all(map(element.get, _BOX)):
        x, y, width, height = (float(element.attrib[name]) for name in _BOX)
        values = coordinates(box(x, y, x + width, y + height))
    if "ID" in element.attrib:
        attributes["id"] = element.attrib["ID"]
    kind = next(filter(None, map(tags.get, element.get("TAGREFS", "").split())), "")
    score = float(element.attrib["WC"]) if element.get("WC") else None
    if score is not None and score > 1:  # Against the schema, some engines write percent.
        score /= 100
    points = np.reshape(values, (-1, 2)) / scale if values else None
    return Piece(points, element.get("CONTENT", ""), line, score, kind, attributes)


FORMAT = Format(lambda file: file.root == "alto", each_file_with(read), per_photo=True)
