"""Formats that have both lines and words, of which the caller wants one."""

from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from mt_labels.formats.label_file import Unreadable
from mt_labels.formats.record import Record


class Piece(NamedTuple):
    """A word, or a line with its words."""

    points: Any
    """None where the file gives it no outline."""
    text: str
    line: int | None = None
    score: float | None = None
    class_name: str = ""
    attributes: dict[str, Any] | None = None
    mark: str = ""
    words: Sequence["Piece"] = ()


def add_lines(record: Record, lines: Iterable[Piece], unit: str, *, engine: bool = False) -> None:
    """Add the lines or their words, and the other unit where the wanted one has no outline.

    ``engine`` says that an OCR engine wrote the file. Those report rules and pictures as blanks.
    """
    for line in lines:
        words = [word for word in line.words if word.text.strip() or not engine]
        if len(words) < len(line.words):
            record.note("boxes in which the engine read nothing are left out")
            if not words:
                continue
        outlined = bool(words) and all(word.points is not None for word in words)
        if outlined and (unit == "word" or line.points is None):
            pieces = words
            if unit == "line":
                record.note("words that are in no outlined line are read as words")
        else:
            pieces = [_whole(line, words)]
            if unit == "word" and not line.mark:
                record.note("lines that have no outlined words are read as lines")
        for piece in pieces:
            if piece.points is None and not piece.text.strip():
                record.note("lines with neither an outline nor a text are left out")
                continue
            if "\xa0" in piece.text:
                record.note("no-break spaces are read as spaces")
            with record.at(piece.line):
                if piece.points is None:
                    raise Unreadable(f"{piece.text!r:.60} has no outline; add one or remove it")
                record.add(
                    piece.points,
                    piece.text.replace("\xa0", " ").strip(),
                    piece.mark,
                    piece.score,
                    class_name=piece.class_name or line.class_name,
                    attributes=piece.attributes,
                    model_labelled=engine or None,
                )


def _whole(line: Piece, words: Sequence[Piece]) -> Piece:
    """The line, with its words' texts and mean score where it has none of its own."""
    text = line.text.strip() or " ".join(filter(None, (word.text.strip() for word in words)))
    scores = [word.score for word in words if word.score is not None]
    return line._replace(
        text=text, score=fmean(scores) if scores and line.score is None else line.score
    )
