"""Lines of coordinates as records."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from mt_labels.formats.codecs.pending import CORNERS, SIZES, outline
from mt_labels.formats.label_file import Foreign, LabelFile, Unreadable
from mt_labels.formats.record import Format, Options, Record, unclear
from mt_labels.names import stem_of

from .doubts import TRAILING_SCORE, class_cell, doubt, leading_scores, trailing_scores
from .layout import BOX, CTW_PREFIX, DOTA, XYWH, Layout, count_coordinates, survey
from .lines import DOTA_NOTE, START, Line, split_lines

_DETECTION_FILE = re.compile(r"(?:res|det|pred)_", re.I)
_HIGHEST_SCORE = 100
_SCRIPT = re.compile(r"([A-Za-z]+)\s*[,;\t]\s*(.*)")
_FLAGGED = re.compile(r"(.*?)[\s,;]+([012])")
_GUESSES = {
    "score": "the number after the coordinates is read as a score",
    "scores last": "a number from 0 to 1 after the text is read as a score",
    "class cell": "a word that repeats in a cell beside the text is read as a class",
    "class": "the 0 or 1 after the coordinates is read as a class",
    "script": "the word after the coordinates is read as the script, as in MLT",
    "difficult": "the 0 or 1 after the coordinates is read as the difficult flag, as in RCTW",
    "dota": "the word and the digit after the coordinates are read as DOTA's class and flag",
    "icdar2013": "four numbers are read as the box x0, y0, x1, y1",
    "ctw1500-2017": "32 numbers are read as a box and 14 offsets from its corner",
}


def recognise(file: LabelFile) -> bool:
    lines = file.first_lines
    numbered = any(map(START.match, lines)) and file.head[0] not in "<{["
    return numbered or (bool(lines) and all(map(DOTA_NOTE.fullmatch, lines)))


def variant(layout: Layout, benchmark: str | None = None) -> Format:
    """The format of lines that are known to have this layout."""
    return Format(recognise, partial(read, layout=layout), per_photo=True, benchmark=benchmark)


def read(
    files: Sequence[LabelFile], options: Options, layout: Layout | None = None
) -> Iterator[Record]:
    scored = options.detections or all(_named_as_result(file, options) for file in files)
    records = [Record(file) for file in files]
    tables = [split_lines(record, scored) for record in records]
    lines = [line for table in tables for line in table]
    lines += [line for file in options.neighbours for line in split_lines(Record(file), scored)]
    lines = [line for line in lines if len(line.values) > 1]
    if scored and not options.detections:
        odd = [line for line in lines if len(line.values) % 2]
        scored = sum(map(_may_be_score, odd)) * 2 > len(odd) or not odd
    guesses: list[str] = []
    if layout is None:
        if _mostly_words(tables):
            yield from map(_foreign, records, tables)
            return
        layout, scored = _layout_of(records, tables, lines, scored)
        guesses = _guesses(layout, options.detections)
    for record, table in zip(records, tables, strict=True):
        record.format = layout.name
        if layout.name == "ctw1500" and re.fullmatch(r"000\d{4}", record.name):
            record.name = record.name[3:]
        for guess in guesses if table else ():
            record.note(guess)
        for line in table:
            with record.at(line.number):
                _add(record, line, layout, scored)
        yield record


def _layout_of(
    records: Sequence[Record], tables: Sequence[list[Line]], lines: Sequence[Line], scored: bool
) -> tuple[Layout, bool]:
    """The set's layout, and whether its lines may have scores."""
    in_dota_folder = all(record.file.folder.lower().endswith("/labeltxt") for record in records)
    if in_dota_folder and sum(line.separator is None for line in lines) >= len(lines) / 2:
        return DOTA, False
    if records[0].file.is_ours():
        return survey(lines, scored), scored
    scored = scored or leading_scores(lines)
    layout = survey(lines, scored)
    if question := doubt(lines, layout):
        places = ((r.file, t[0].number) for r, t in zip(records, tables, strict=True) if t)
        file, number = next(places, (records[0].file, None))
        raise unclear(file, number, question)
    if trailing_scores(lines):
        return replace(layout, scores_last=True), scored
    if layout.column or layout is DOTA:
        return layout, scored
    return replace(layout, class_cell=class_cell(lines, layout)), scored


def _guesses(layout: Layout, detections: bool) -> list[str]:
    keys = [] if detections else [layout.column or layout.name]
    keys += ["icdar2013"] * layout.spaced_boxes + ["scores last"] * layout.scores_last
    keys += ["class cell"] * bool(layout.class_cell)
    return [_GUESSES[key] for key in keys if key in _GUESSES]


def _mostly_words(tables: Sequence[list[Line]]) -> bool:
    """In another format, a few lines start with numbers by chance."""
    total = sum(map(len, tables))
    return total > 4 * sum(len(line.values) >= BOX for table in tables for line in table) > 0


def _foreign(record: Record, table: list[Line]) -> Record:
    for line in table[:1]:
        with record.at(line.number):
            raise Foreign(f"few lines start with coordinates. The first is {line.text!r:.70}")
    return record


def _named_as_result(file: LabelFile, options: Options) -> bool:
    """Beside ``det_1.jpg``, the prefix of ``det_1.txt`` is only part of the photo's name."""
    return bool(_DETECTION_FILE.match(file.name)) and not options.has_photo(stem_of(file.name))


def _may_be_score(line: Line) -> bool:
    """No score is over 100 or padded with zeros, as ``04512`` is."""
    padded = re.match(r"0\d", line.text.split(line.separator)[len(line.values) - 1].strip())
    return line.values[-1] <= _HIGHEST_SCORE and not padded


def _add(record: Record, line: Line, layout: Layout, scored: bool) -> None:
    attributes: dict[str, Any] = {}
    if layout.indexed and line.values:
        attributes["id"] = line.text.split(line.separator, 1)[0].strip()
        line = line._replace(text=line.after(1), values=line.values[1:])
    count = count_coordinates(line, layout, scored)
    values, text = line.values[:count], line.after(count)
    mark, score, class_name = "", None, ""
    if count == BOX and (layout.count == BOX or (layout.spaced_boxes and not line.separator)):
        values = list(outline(values, SIZES if layout is XYWH else CORNERS))
    elif layout.name == "ctw1500-2017":
        values = [value + values[i % 2] for i, value in enumerate(values[4:])]
    if layout.column == "score":
        score, text = line.values[count], line.after(count + 1)
    elif layout.column == "difficult":
        if line.values[count:][:1] not in ([0], [1]):
            raise Unreadable("expected a 0 or 1 before the text, as on the other lines; add it")
        mark, text = "difficult" if line.values[count] else "", line.after(count + 1)
    elif layout.column == "script" and (script := _SCRIPT.fullmatch(text)):
        text, attributes["script"] = script[2], script[1]
    elif layout.column == "class":
        class_name, text = text, ""
    elif layout is DOTA:
        class_name, flag = match.groups() if (match := _FLAGGED.fullmatch(text)) else (text, "0")
        text, mark = "", "" if flag == "0" else "difficult"
    elif layout.class_cell and (cells := layout.class_cell.fullmatch(text)):
        text, class_name = cells["text"].strip(), cells["name"]
    if layout.scores_last and (last := TRAILING_SCORE.search(text)):
        text, score = text[: last.start()], float(last[1])
    if layout.column == CTW_PREFIX:
        text = text.removeprefix(CTW_PREFIX).strip()
    elif len(text) > 1 and text[0] == text[-1] == '"':
        text = re.sub(r'\\([\\"])|"(")', lambda match: match[1] or match[2], text[1:-1])
    record.add(values, text, mark, score, class_name=class_name, attributes=attributes)
