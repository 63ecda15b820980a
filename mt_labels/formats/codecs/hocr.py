"""hOCR: HTML whose ``title`` attributes hold the boxes. It need not be well-formed XML."""

import re
from collections.abc import Iterator
from html.parser import HTMLParser
from xml.etree.ElementTree import Element, SubElement

from mt_labels.formats.label_file import LabelFile, Unreadable
from mt_labels.formats.record import Format, Options, Record, each_file_with

from .shapes import box, numbers_in
from .units import Piece, add_lines

_PAGE = re.compile(r"""class\s*=\s*["']?[^"'>]*\bocrx?_(?:page|line|word)\b""", re.I)
_PROPERTY = re.compile(r'(\w+)\s+((?:"[^"]*"|[^;])*)')
_KINDS = {
    "ocr_page": "page",
    **dict.fromkeys(("ocrx_word", "ocr_word"), "word"),
    # Tesseract gives lines the last three classes too.
    **dict.fromkeys(
        ("ocr_line", "ocrx_line", "ocr_header", "ocr_caption", "ocr_textfloat"), "line"
    ),
}
_ALTERNATIVE = re.compile("lstm_choices|timestep|choice|symbol")
_VOID = ("br", "hr", "img", "meta", "link", "input")


class _Parser(HTMLParser):
    """Keeps only the pages, lines and words, each with the text that is in it."""

    def __init__(self) -> None:
        super().__init__()
        self.root = Element("document")
        self.lines: dict[Element, int] = {}
        self.open: list[tuple[str, Element]] = [("", self.root)]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given, element = {name: value or "" for name, value in attrs}, self.open[-1][1]
        kind = next(
            (_KINDS[name] for name in given.get("class", "").split() if name in _KINDS), None
        )
        if kind:
            element = SubElement(element, kind, given)
            self.lines[element] = self.getpos()[0]
        elif tag == "del" or (element.tag == "word" and _ALTERNATIVE.match(given.get("id", ""))):
            element = Element("other reading")
        if tag not in _VOID:
            self.open.append((tag, element))

    def handle_endtag(self, tag: str) -> None:
        # HTML lets some elements go unclosed, but never many.
        for depth, (name, _) in enumerate(self.open[:-20:-1], 1):
            if name == tag:
                del self.open[-depth:]
                break

    def handle_data(self, data: str) -> None:
        element = self.open[-1][1]
        if element.tag in ("word", "line"):
            element.text = (element.text or "") + (data.strip() if element.tag == "word" else data)


def read(file: LabelFile, options: Options) -> Iterator[Record]:
    parser = _Parser()
    try:
        parser.feed(file.text())
    except AssertionError as error:  # The parser's way to refuse a broken declaration.
        raise Unreadable(f"broken HTML ({error!s:.80}); fix it") from None
    if any(element.tag in _KINDS.values() for _, element in parser.open):
        raise Unreadable("the file ends inside a page; export it again", parser.getpos()[0])
    pages = parser.root.findall(".//page") or [parser.root]
    photos = [_properties(page).get("image", "").strip("\"' ") for page in pages]
    if len(set(photos)) < len(pages):
        raise Unreadable(f"{len(pages)} pages name the same photo; save one file a photo")
    for page, photo in zip(pages, photos, strict=True):
        record = Record(file, photo if len(pages) > 1 else None)
        record.hint = photo or None
        with record.at(parser.lines.get(page)):
            x, y, width, height = map(float, numbers_in(_properties(page).get("bbox", "0 0 0 0")))
            if x == y == 0:
                record.set_size(height, width)
            add_lines(record, _lines(page, parser.lines), options.unit, engine=True)
        yield record


def _lines(parent: Element, numbers: dict[Element, int]) -> Iterator[Piece]:
    for element in parent:
        if element.tag == "word":
            yield Piece(None, "", words=[_piece(element, numbers)])
        elif element.find("line") is not None:
            yield from _lines(element, numbers)
        else:
            words = [_piece(word, numbers) for word in element.iterfind("word")]
            line = _piece(element, numbers)
            if words or line.text:
                yield line._replace(text="" if words else line.text, words=words)


def _piece(element: Element, numbers: dict[Element, int]) -> Piece:
    said, line = _properties(element), numbers[element]
    corners, polygon, percent = (
        numbers_in(said.pop(key, "")) for key in ("bbox", "poly", "x_wconf")
    )
    if corners and len(corners) != 4:
        raise Unreadable(f"expected a bbox of four numbers, found {len(corners)}; fix it", line)
    score = float(percent[0]) / 100 if percent and float(percent[0]) >= 0 else None
    said |= {key: element.attrib[key] for key in ("id", "lang", "dir") if key in element.attrib}
    said["shape_type"] = "polygon" if polygon else "rectangle"
    points = polygon or (box(*corners) if corners else None)
    return Piece(points, " ".join((element.text or "").split()), line, score, attributes=said)


def _properties(element: Element) -> dict[str, str]:
    return {name: value.strip() for name, value in _PROPERTY.findall(element.get("title", ""))}


FORMAT = Format(
    lambda file: file.head[0] == "<" and _PAGE.search(file.head),
    each_file_with(read),
    per_photo=True,
)
