"""Hugging Face's ``metadata.jsonl``: one photo a line, with a list for each field."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from mt_labels.formats.label_file import Foreign, LabelFile, Unreadable
from mt_labels.formats.record import Format, Options, Record, each_file
from mt_labels.names import split_named

from .fields import CLASS, TEXT, plain_name
from .pending import CORNERS, SIZES, Pending, add_pending, pending

Entry = Mapping[str, Any]
_SHAPES = (
    *("polygon", "polygons", "points", "quad", "quads", "segmentation"),
    *("xyxy", "xywh", "bbox", "bboxes", "box", "boxes"),
)
"""The closest outline first."""
_PHOTO_KEYS = ("file_name", "width", "height", "image_size", "split", "objects")


def recognise(file: LabelFile) -> bool:
    return (
        file.head[0] in "{["
        and file.has_key("file_name")
        and file.has_key("|".join(_SHAPES), r"\[")
        and not file.has_key("images|annotations|imgs|anns")
        and not (file.head[0] == "[" and file.has_key("image_id"))  # A COCO results list.
    )


def read(files: Sequence[LabelFile], options: Options) -> Iterator[Record]:
    found: list[Pending] = []
    usual = {CORNERS}

    def read_one(file: LabelFile) -> Iterator[Record]:
        for number, parsed in file.json_lines():
            record = Record(file)
            with record.at(number):
                entry = parsed()
                objects = _objects(entry)
                _describe(record, entry, {name for each in objects for name in each})
                found.extend([_pending(record, each) for each in objects])
                if "objects" in entry:
                    usual.add(SIZES)
            yield record

    records = list(each_file(read_one)(files, options))
    # Hugging Face documents COCO's boxes for "objects". Lists of words follow LayoutLM.
    add_pending(found, SIZES if SIZES in usual else CORNERS)
    yield from records


def _describe(record: Record, entry: Entry, of_objects: set[str]) -> None:
    record.name_photo(entry["file_name"])
    size = entry["image_size"] if isinstance(entry.get("image_size"), dict) else entry
    record.set_size(size.get("height"), size.get("width"))
    record.split = split_named(str(entry.get("split") or ""))
    record.attributes = {
        key: value
        for key, value in entry.items()
        if key not in _PHOTO_KEYS and value != [] and ("objects" in entry or key not in of_objects)
    }


def _objects(entry: Entry) -> list[dict[str, Any]]:
    """Each object's fields, from a list of objects or from lists side by side."""
    lists = entry.get("objects", entry) or []
    if isinstance(lists, list):
        return [dict(each) for each in lists]
    key = next((key for key in _SHAPES if isinstance(lists.get(key), list)), None)
    if key is None:
        raise Unreadable("expected a list of boxes or polygons, such as objects.bbox; add it")
    if "ner_tags" in lists and "image_size" not in entry and "width" not in entry:
        raise Foreign("its boxes may be LayoutLM's, from 0 to 1000; if not, add width and height")
    count = max(len(lists[key]) for key in _SHAPES if isinstance(lists.get(key), list))
    columns = {name: value for name, value in lists.items() if isinstance(value, list) and value}
    for name in [name for name, value in columns.items() if len(value) != count]:
        if lists is not entry or plain_name(name) in (*TEXT, *CLASS):
            raise Unreadable(
                f"{count} shapes but {len(columns[name])} of {name:.40}; make them agree"
            )
        del columns[name]
    return [{name: value[row] for name, value in columns.items()} for row in range(count)]


def _pending(record: Record, fields: dict[str, Any]) -> Pending:
    shapes = {key: shape for key in _SHAPES if (shape := fields.pop(key, None))}
    if not shapes:
        raise Unreadable("an object has no bbox or polygon; add one or remove it")
    key, shape = next(iter(shapes.items()))
    if not isinstance(shape, list):
        raise Foreign(f"its {key} is not a list of shapes")
    if key == "segmentation" and len(shape) == 1:
        (shape,) = shape
    return pending(record, key, shape, fields)


FORMAT = Format(recognise, read, upright=True)
