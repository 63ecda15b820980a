"""FUNSD: a form's entities, each with a class and its words."""

from collections.abc import Iterator, Sequence
from typing import Any

from mt_labels.formats.label_file import LINE, LabelFile
from mt_labels.formats.record import Format, Options, Record, each_file_with

from .rules import attributes_in
from .shapes import box
from .units import Piece, add_lines


def read(file: LabelFile, options: Options) -> Iterator[Record]:
    record = Record(file)
    for entity in file.json("words")["form"]:
        with record.at(entity.get(LINE)):
            lines = list(_lines(entity))
            if len(lines) > 1 and options.unit == "line":
                record.note("an entity of several lines is divided by the places of its words")
            add_lines(record, lines, options.unit)
    yield record


def _lines(entity: dict[str, Any]) -> Iterator[Piece]:
    said = attributes_in(entity, ("box", "label", "words"), "funsd") | {"shape_type": "rectangle"}

    def piece(corners: Sequence[float], text: Any, words: Sequence[Piece] = ()) -> Piece:
        label = str(entity.get("label") or "")
        text = "" if text is None else str(text)
        return Piece(box(*corners), text, entity.get(LINE), None, label, dict(said), words=words)

    words = [piece(word["box"], word.get("text")) for word in entity.get("words") or ()]
    if not words:
        yield piece(entity["box"], entity.get("text"))
    for row in _rows(words):
        values = [value for word in row for value in word.points]
        xs, ys = values[::2], values[1::2]
        yield piece((min(xs), min(ys), max(xs), max(ys)), "", row)


def _rows(words: Sequence[Piece]) -> list[list[Piece]]:
    """Runs of words in which each shares half the lower one's height with the one before."""
    rows: list[list[Piece]] = []
    for word in words:
        top, bottom = word.points[1::4]
        above, below = rows[-1][-1].points[1::4] if rows else (top, bottom)
        if not rows or 2 * (min(bottom, below) - max(top, above)) < min(
            bottom - top, below - above
        ):
            rows.append([])
        rows[-1].append(word)
    return rows


FORMAT = Format(
    lambda file: file.head[0] == "{" and file.has_key("form", r"\[\s*[{\]]"),
    each_file_with(read),
    per_photo=True,
)
