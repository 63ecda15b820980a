"""MMOCR: the ``data_list`` of 1.x, and the JSON lines of 0.x. Its other 0.x files are COCO."""

from collections.abc import Iterator, Sequence

from ..sample import Sample
from .coco_annotation import add_word, mark_in, parse_annotation, text_in
from .dumping import bounds, flat, json_list, score_field, size_fields, to_json
from .label_file import LINE, LabelFile, parse_json
from .record import Format, Record, Writer, each_file
from .shapes import box

_METAINFO = {
    "dataset_type": "TextDetDataset",
    "task_name": "textdet",
    "category": [{"id": 0, "name": "text"}],
}


def read(file: LabelFile) -> Iterator[Record]:
    for entry in file.json("img_path", "polygon")["data_list"]:
        record = Record(file)
        with record.at(None):
            record.at(entry.get(LINE)).name_photo(entry["img_path"])
            record.set_size(entry.get("height"), entry.get("width"))
            for item in entry["instances"]:
                with record.at(item.get(LINE)):
                    points = item.get("polygon") or box(*item["bbox"])
                    record.add(points, text_in(item), mark_in(item), item.get("score"))
        yield record


def read_lines(file: LabelFile) -> Iterator[Record]:
    for number, line in file.lines():
        record = Record(file)
        with record.at(number):
            entry = parse_json(line, number)
            record.name_photo(entry["file_name"])
            record.set_size(entry.get("height"), entry.get("width"))
            for item in entry["annotations"]:
                add_word(record, parse_annotation(item, "", number))
        yield record


def dump(samples: Sequence[Sample], photos: Sequence[str]) -> Iterator[str]:
    yield f'{{"metainfo": {to_json(_METAINFO)},\n"data_list": '
    yield from json_list(
        {
            "img_path": photo,
            **size_fields(sample),
            "instances": [
                {
                    "polygon": values,
                    "bbox": bounds(values),
                    "bbox_label": 0,
                    "ignore": bool(sample.ignore[i]),
                    "text": sample.texts[i],
                    **score_field(sample, i),
                }
                for i, values in enumerate(map(flat, sample.polygons))
            ],
        }
        for sample, photo in zip(samples, photos, strict=True)
    )
    yield "}\n"


FORMAT = Format(
    lambda file: file.head[0] == "{" and file.has_key("data_list"),
    each_file(read),
    Writer(
        "textdet.json",
        dump,
        frozenset({"texts", "ignored", "ignored texts", "scores", "line breaks"}),
        wants_size=True,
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
