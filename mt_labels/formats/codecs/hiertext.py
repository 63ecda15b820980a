"""HierText: paragraphs of lines of words."""

from collections.abc import Iterator
from typing import Any

from mt_labels.formats.label_file import LINE, LabelFile
from mt_labels.formats.record import Format, Options, Record, each_file_with

from .rules import attributes_in
from .units import Piece, add_lines


def read(file: LabelFile, options: Options) -> Iterator[Record]:
    for entry in file.json("image_id")["annotations"]:
        record, number = Record(file), entry.get(LINE)
        with record.at(number):
            record.name_photo(entry["image_id"])
            record.set_size(entry.get("image_height"), entry.get("image_width"))
            # A paragraph too blurred to be divided stands for its lines.
            lines = (line for each in entry["paragraphs"] for line in each.get("lines") or [each])
            add_lines(record, (_piece(line, number) for line in lines), options.unit)
        yield record


def _piece(part: dict[str, Any], number: int | None) -> Piece:
    return Piece(
        part.get("vertices"),
        str(part.get("text") or ""),
        number,
        attributes=attributes_in(part, ("vertices", "legible", "words"), "hiertext"),
        mark="" if part.get("legible", True) else "illegible",
        words=[_piece(word, number) for word in part.get("words") or ()],
    )


FORMAT = Format(
    lambda file: (
        file.head[0] == "{"
        and file.has_key("paragraphs", r"\[")
        and file.has_key("annotations|vertices")
    ),
    each_file_with(read),
)
