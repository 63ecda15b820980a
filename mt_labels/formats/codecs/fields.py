"""Fields whose names people choose, as a table's columns and VIA's attributes are."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from mt_labels.classes import is_plain, means_ignore
from mt_labels.formats.label_file import LabelFile
from mt_labels.formats.record import Options, Record

from . import rules

Reader = Callable[[Sequence[LabelFile], Options], Iterable[Record]]

TEXT = (
    *("text", "transcription", "transcript", "utf8string", "content", "word", "string"),
    *("ocrtext", "ocr", "texts", "transcriptions", "words", "tokens", "value"),
)
CLASS = (
    *("class", "classname", "category", "categoryname", "label", "labelname", "name", "type"),
    *("classes", "categories", "labels", "classid", "categoryid", "tag", "nertags"),
)
SCORE = ("score", "confidence", "conf", "prob", "probability", "scores")
_MOST_CLASSES = 20


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    """A field's name without case, spaces and punctuation: ``X Min`` gives ``xmin``."""
    return re.sub(r"[\W_]+", "", name).lower()


def class_named(value: Any) -> str:
    """A class's name or number, to which pandas may have added ``.0``."""
    return "" if value is None else re.sub(r"^(\d+)\.0$", r"\1", str(value).strip())


def add_described(record: Record, points: Any, fields: Mapping[str, Any], shape_type: str) -> None:
    """Add an instance. Fields that are not its text, class or score become its attributes."""
    left = {name: value for name, value in fields.items() if value not in (None, "", [], {})}
    names = {plain_name(name): name for name in left}

    def take(wanted: Sequence[str]) -> Any:
        return next((left.pop(names[name]) for name in wanted if name in names), None)

    text, class_name, score = take(TEXT), take(CLASS), take(SCORE)
    record.add(
        points,
        text,
        rules.mark_in({plain: _flag(fields[name]) for plain, name in names.items()}),
        score.replace(",", ".") if isinstance(score, str) else score,
        class_name=class_named(class_name),
        attributes={"shape_type": shape_type, **left},
    )


def with_labels_as_texts(read: Reader) -> Reader:
    """For tools with one field a shape, into which some people type the text."""

    def read_all(files: Sequence[LabelFile], options: Options) -> Iterator[Record]:
        records = list(read(files, options))
        rows = [row for record in records for row in record.rows if not row[1]]
        labels = {row[4] for row in rows}
        if len(labels) > max(_MOST_CLASSES, len(rows) / 2) and not any(row[0] for row in rows):
            for record in records:
                record.rows = [
                    row
                    if is_plain(row[4]) or means_ignore(row[4])
                    else (row[4], *row[1:4], "", *row[5:])
                    for row in record.rows
                ]
                record.note("labels are read as texts, since few of them repeat")
        yield from records

    return read_all


def _flag(value: Any) -> Any:
    """Spreadsheets write TRUE, pandas 1.0 and people yes."""
    return 1 if str(value).strip().lower() in ("true", "yes", "1", "1.0") else value
