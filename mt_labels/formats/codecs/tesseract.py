"""Tesseract's TSV, which pytesseract's ``image_to_data`` gives too."""

import re
from collections.abc import Iterator, Mapping

from mt_labels.formats.label_file import LabelFile, Unreadable
from mt_labels.formats.record import Format, Options, Record, each_file_with

from . import table
from .columns import Header, find_header, header_of, number_in, rows_of
from .pending import SIZES, outline
from .units import Piece, add_lines

_PAGE, _LINE, _WORD = 1, 4, 5
_QUOTED = re.compile(r'"""|"level"|\t"[^"\n]*\t[^"\n]*"')
_PLACE = ("blocknum", "parnum", "linenum")


def recognise(file: LabelFile) -> bool:
    header = find_header(file)
    named = header is not None and {"level", "conf", *_PLACE} <= set(header.plain)
    # With a column of photos, it is somebody's table of many results.
    return named and bool(table.PER_PHOTO.recognise(file))


def read(file: LabelFile, options: Options) -> Iterator[Record]:
    header = header_of(file)
    if "text" not in header.plain:
        raise Unreadable("the column text is missing; export the file again", header.row + 1)
    # Tesseract quotes nothing, so a quote is part of a word, until a spreadsheet saves the file.
    quotes = header.separator != "\t" or _QUOTED.search(file.head) is not None
    record, pages = Record(file), set()
    lines: dict[tuple[str, ...], Piece] = {}
    words: dict[tuple[str, ...], list[Piece]] = {}
    for number, cells in rows_of(file, header, quotes=quotes):
        with record.at(number):
            row = dict(zip(header.plain, header.fitted(cells, number), strict=True))
            level, place = number_in(row["level"], header), tuple(row[name] for name in _PLACE)
            pages.add(row.get("pagenum"))
            if level == _PAGE:
                record.set_size(number_in(row["height"], header), number_in(row["width"], header))
            elif level == _LINE:
                lines[place] = _piece(row, header, number)
            elif level == _WORD:
                words.setdefault(place, []).append(_piece(row, header, number))
    if len(pages) > 1 and not record.problems:
        raise Unreadable(f"the file holds {len(pages)} pages; save one file a photo")
    filled = (lines.get(key, Piece(None, ""))._replace(words=each) for key, each in words.items())
    add_lines(record, filled, options.unit, engine=True)
    yield record


def _piece(row: Mapping[str, str], header: Header, number: int) -> Piece:
    corners = outline([number_in(row[header.plain[i]], header) for i in header.shape], SIZES)
    percent = float(row["conf"].replace(",", ".") or -1)
    attributes = {
        name: row[plain]
        for name, plain in zip(header.names, header.plain, strict=True)
        if plain in (*_PLACE, "wordnum")
    }
    score = percent / 100 if percent >= 0 else None
    return Piece(corners, row["text"], number, score, "", {**attributes, "shape_type": "rectangle"})


FORMAT = Format(recognise, each_file_with(read), per_photo=True)
