"""WildReceipt: one photo a line, with boxes of eight numbers and numbered classes."""

from collections.abc import Iterator
from contextlib import suppress

from mt_labels.formats.label_file import LabelFile, Unreadable
from mt_labels.formats.record import MALFORMED, Format, Record, coordinates, each_file

from . import rules
from .fields import class_named


def recognise(file: LabelFile) -> bool:
    boxes = (
        file.head[0] in "{[" and file.has_key("annotations", r"\[") and file.has_key("box", r"\[")
    )
    return boxes and file.has_key("file_name") and not file.has_key("images|image_id")


def read(file: LabelFile) -> Iterator[Record]:
    names = _class_names(file)
    for number, parsed in file.json_lines():
        record = Record(file)
        with record.at(number):
            entry = parsed()
            record.name_photo(entry["file_name"])
            record.set_size(entry.get("height"), entry.get("width"))
            for item in entry["annotations"]:
                if len(points := coordinates(item["box"])) < 8:
                    raise Unreadable(
                        f"expected a box of eight numbers, found {len(points)}; fix it"
                    )
                text, label = rules.text_in(item), class_named(item.get("label"))
                record.add(
                    points,
                    text,
                    # Class 0 is called Ignore, and holds what could not be read.
                    "ignore" if label == "0" and not text else "",
                    class_name=names.get(label, label),
                    attributes=rules.attributes_in(item, ("box", "label"), "wildreceipt"),
                )
        yield record


def _class_names(file: LabelFile) -> dict[str, str]:
    with suppress(*MALFORMED):
        return dict(line.split(None, 1) for _, line in file.beside("class_list.txt").lines())
    return {}


FORMAT = Format(recognise, each_file(read))
