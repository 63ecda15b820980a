"""MMOCR: the ``data_list`` of 1.x, and the JSON lines of 0.x. Its other 0.x files are COCO."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from mt_labels.classes import is_plain
from mt_labels.formats.coco.annotation import add_word, parse_annotation
from mt_labels.formats.label_file import LINE, LabelFile, parse_json
from mt_labels.formats.record import Format, Record, each_file
from mt_labels.formats.writer import EVERYTHING, WholeSet, Writer
from mt_labels.sample import Sample

from . import rules
from .json_text import bounds, flat, json_list, says_more, size_fields, to_json
from .outlines import three_points
from .shapes import box

_PHOTO_KEYS = ("img_path", "height", "width", "instances")
_INSTANCE_KEYS = ("polygon", "bbox", "bbox_label")


def read(file: LabelFile) -> Iterator[Record]:
    document = file.json("img_path", "polygon")
    categories = (document.get("metainfo") or {}).get("category") or ()
    names = {category["id"]: str(category["name"]) for category in categories}
    for entry in document["data_list"]:
        record = Record(file)
        with record.at(None):
            record.at(entry.get(LINE)).name_photo(entry["img_path"])
            record.set_size(entry.get("height"), entry.get("width"))
            record.attributes = rules.attributes_in(entry, _PHOTO_KEYS, "mmocr")
            for item in entry["instances"]:
                with record.at(item.get(LINE)):
                    label = item.get("bbox_label")
                    record.add(
                        item.get("polygon") or box(*item["bbox"]),
                        rules.text_in(item),
                        rules.mark_in(item),
                        item.get("score"),
                        class_name=names.get(label, str(label or "")),
                        attributes=rules.attributes_in(item, _INSTANCE_KEYS, "mmocr"),
                        model_labelled=rules.model_made(item),
                    )
        yield record


def read_lines(file: LabelFile) -> Iterator[Record]:
    for number, line in file.lines():
        record = Record(file)
        with record.at(number):
            entry = parse_json(line, number)
            record.name_photo(entry["file_name"])
            record.set_size(entry.get("height"), entry.get("width"))
            for item in entry["annotations"]:
                # These files name no categories, and their first is the text.
                category = item.get("category_id")
                class_name = "" if category in (None, 1) else str(category)
                add_word(record, parse_annotation(item, "", number), class_name)
        yield record


def dump(samples: Sequence[Sample], photos: Sequence[str], whole: WholeSet) -> Iterator[str]:
    names = sorted({name or "text" for name in whole.classes}, key=lambda n: (not is_plain(n), n))
    labels = {name: names.index(name or "text") for name in whole.classes}
    metainfo = {
        "dataset_type": "TextDetDataset",
        "task_name": "textdet",
        "category": [{"id": key, "name": name} for key, name in enumerate(names or ["text"])],
    }
    yield f'{{"metainfo": {to_json(metainfo)},\n"data_list": '
    yield from json_list(
        {
            "img_path": photo,
            **size_fields(sample),
            **rules.attribute_fields(sample.photo_attributes, "mmocr"),
            "instances": _instances(sample, labels),
        }
        for sample, photo in zip(samples, photos, strict=True)
    )
    yield "}\n"


def _instances(sample: Sample, labels: Mapping[str, int]) -> list[dict[str, Any]]:
    columns = map(flat, sample.polygons), sample.classes, sample.ignore.tolist(), sample.texts
    found = [
        {
            "polygon": values,
            "bbox": bounds(values),
            "bbox_label": labels[name],
            "ignore": ignored,
            "text": text,
        }
        for values, name, ignored, text in zip(*columns, strict=True)
    ]
    for row, item in enumerate(found if says_more(sample) else ()):
        item |= rules.instance_fields(sample, row, "mmocr")
    return found


FORMAT = Format(
    lambda file: file.head[0] == "{" and file.has_key("data_list"),
    each_file(read),
    Writer(
        "textdet.json",
        dump,
        EVERYTHING - {"characters"},
        wants_size=True,
        fit=three_points,
        exif="disputed",
    ),
)
LINES = Format(
    lambda file: (
        file.head[0] == "{"
        and file.has_key("file_name")
        and file.has_key("annotations", r"\[")
        and not file.has_key("images|image_id")
    ),
    each_file(read_lines),
)
