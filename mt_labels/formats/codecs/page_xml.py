"""PAGE-XML of any year, as Transkribus, eScriptorium, LAREX and OCR-D write it."""

from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element

from mt_labels.formats.label_file import LabelFile, Unreadable
from mt_labels.formats.record import Format, Options, Record, each_file_with

from .shapes import numbers_in
from .units import Piece, add_lines


def read(file: LabelFile, options: Options) -> Iterator[Record]:
    root, numbers = file.xml()
    if (page := root.find("Page")) is None:
        raise Unreadable("expected a <Page> element; export the file again")
    record = Record(file)
    record.hint = page.get("imageFilename", "").strip() or None
    record.set_size(page.get("imageHeight"), page.get("imageWidth"))
    for region in page.iter():
        with record.at(numbers[region]):
            add_lines(record, _lines(record, region, numbers), options.unit)
    yield record


def _lines(record: Record, region: Element, numbers: Mapping[Element, int]) -> Iterator[Piece]:
    kind = region.get("type", "")
    for line in region.iterfind("TextLine"):
        words = [_piece(word, numbers) for word in line.iterfind("Word")]
        yield _piece(line, numbers)._replace(words=words, class_name=kind)
    bare = all(region.find(f".//{tag}") is None for tag in ("TextLine", "TextRegion"))
    if region.tag == "TextRegion" and bare and (whole := _piece(region, numbers)).points:
        # There is text in it, so it is no background, but a paragraph is no instance either.
        record.note("text regions that have no lines are ignored")
        yield whole._replace(class_name=kind, mark="region")


def _piece(element: Element, numbers: Mapping[Element, int]) -> Piece:
    # Of several readings, the one with the lowest index is the main one.
    readings = sorted(element.iterfind("TextEquiv"), key=lambda each: int(each.get("index") or 0))
    text, score = "", None
    if readings:
        text = readings[0].findtext("Unicode") or readings[0].findtext("PlainText") or ""
        score = float(conf) if (conf := readings[0].get("conf")) else None
    attributes = {**element.attrib, "shape_type": "polygon"}
    if (baseline := element.find("Baseline")) is not None and baseline.get("points"):
        attributes["baseline"] = baseline.attrib["points"]
    return Piece(_outline(element), text, numbers[element], score, attributes=attributes)


def _outline(element: Element) -> list[str] | None:
    if (coords := element.find("Coords")) is None:
        return None
    # Before 2013, each point was an element.
    old = [point.attrib[axis] for point in coords.iterfind("Point") for axis in "xy"]
    return numbers_in(coords.get("points", "")) or old or None


FORMAT = Format(lambda file: file.root == "pcgts", each_file_with(read), per_photo=True)
