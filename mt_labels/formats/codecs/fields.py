"""Fields whose names people choose, as a table's columns and VIA's attributes are."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from mt_labels.classes import is_plain, means_ignore
from mt_labels.formats.label_file import LabelFile, Unreadable
from mt_labels.formats.record import Options, Record, Row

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
_OTHER_TEXT = re.compile(r"(?!con|is|has)\w+(?:text|transcription)")
"""Such as plate_text."""
SCORE = ("score", "confidence", "conf", "prob", "probability", "scores")
_FEW_CLASSES, _MOST_CLASSES = 20, 200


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
    if text is None:
        text = take([name for name in names if _OTHER_TEXT.fullmatch(name)])
    if score is not None and (score := float(str(score).replace(",", "."))) < 0:
        raise Unreadable(f"the score {score:g} marks something other than text; remove the row")
    record.add(
        points,
        text,
        rules.mark_in({plain: _flag(fields[name]) for plain, name in names.items()}),
        score,
        class_name=class_named(class_name),
        attributes={"shape_type": shape_type, **left},
    )


def with_labels_as_texts(read: Reader) -> Reader:
    """For tools with one field a shape, into which some people type the text."""

    def read_all(files: Sequence[LabelFile], options: Options) -> Iterator[Record]:
        records = list(read(files, options))
        rows = [row for record in records for row in record.rows if not row.mark]
        labels = {row.class_name for row in rows}
        varied = len(labels) > min(max(_FEW_CLASSES, len(rows) / 2), _MOST_CLASSES)
        if varied and not any(row.text for row in rows):
            for record in records:
                record.rows = list(map(_label_as_text, record.rows))
                record.note("labels are read as texts, since there are so many different ones")
        yield from records

    return read_all


def _label_as_text(row: Row) -> Row:
    if is_plain(row.class_name) or means_ignore(row.class_name):
        return row
    return row._replace(text=row.class_name, class_name="")


def _flag(value: Any) -> Any:
    """Spreadsheets write TRUE, pandas 1.0 and people yes."""
    return 1 if str(value).strip().lower() in ("true", "yes", "1", "1.0") else value
