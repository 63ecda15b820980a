"""HierText: paragraphs of lines of words. The words are the instances."""

from collections.abc import Iterator
from typing import Any

from mt_labels.formats.label_file import LINE, LabelFile
from mt_labels.formats.record import Format, Record, each_file

from .rules import attributes_in


def read(file: LabelFile) -> Iterator[Record]:
    for entry in file.json("image_id")["annotations"]:
        record = Record(file)
        with record.at(None):
            record.at(entry.get(LINE)).name_photo(entry["image_id"])
            record.set_size(entry.get("image_height"), entry.get("image_width"))
            for paragraph in entry["paragraphs"]:
                _add(record, paragraph)
        yield record


def _add(record: Record, part: dict[str, Any]) -> None:
    """A paragraph or line too blurred to be divided stands for its words."""
    if inner := part.get("lines") or part.get("words"):
        for each in inner:
            _add(record, each)
    else:
        mark = "" if part.get("legible", True) else "illegible"
        attributes = attributes_in(part, ("vertices", "legible"), "hiertext")
        record.add(part["vertices"], part.get("text"), mark, attributes=attributes)


FORMAT = Format(
    lambda file: file.head[0] == "{" and file.has_key("paragraphs", r"\["), each_file(read)
)
