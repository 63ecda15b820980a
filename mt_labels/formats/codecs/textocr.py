"""TextOCR and COCO-Text: photos and annotations in two objects, each by its id."""

from collections.abc import Iterator

from mt_labels.formats.label_file import LINE, LabelFile, Unreadable
from mt_labels.formats.record import Format, Record, each_file
from mt_labels.names import split_named

from . import rules
from .shapes import box

_READ_KEYS = ("image_id", "points", "mask", "polygon", "bbox", "area")


def read(file: LabelFile) -> Iterator[Record]:
    document = file.json("image_id")
    if "anns" not in document:
        # The test file lists its photos, but their labels are withheld.
        return
    records = {}
    for key, image in document["imgs"].items():
        record = records[key] = Record(file, key)
        with record.at(None):
            record.name_photo(image.get("file_name") or image.get("filename") or key)
            record.split = split_named(image.get("set") or "")
            record.set_size(image.get("height"), image.get("width"))
    for item in document["anns"].values():
        if (key := str(item["image_id"])) not in records:
            raise Unreadable(f"no photo has the id {key:.60}; add it to imgs", item.get(LINE))
        with records[key].at(item.get(LINE)):
            if not (points := item.get("points") or item.get("mask") or item.get("polygon")):
                x, y, width, height = map(float, item["bbox"])
                points = box(x, y, x + width, y + height)
            text = rules.text_in(item)
            mark = "." if text == "." else rules.mark_in(item)
            attributes = rules.attributes_in(item, _READ_KEYS, "textocr")
            records[key].add(points, text, mark, attributes=attributes)
    yield from records.values()


FORMAT = Format(
    lambda file: file.head[0] == "{" and file.has_key("imgs|anns|imgToAnns", r"\{"), each_file(read)
)
