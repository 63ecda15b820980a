"""Label Studio's JSON and JSON-MIN: percent of the photo's size; a box turns about its corner."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote

from ..errors import InputError
from ..files import PHOTO_SUFFIXES
from ..sample import Sample
from .coco_annotation import class_mark
from .dumping import json_list, score_field, text_or_mark
from .label_file import LINE, LabelFile, Unreadable
from .names import clean_reference
from .record import Format, Options, Record, Writer, coordinates, each_file
from .shapes import box, ellipse, turn

Region = dict[str, Any]
_GEOMETRY = (
    "x",
    "y",
    "width",
    "height",
    "radiusX",
    "radiusY",
    "rotation",
    "points",
    "rle",
    "vertices",
)
_TEXT_FIELD = re.compile("transcri|text|ocr|answer|caption", re.I)


def recognise(file: LabelFile) -> bool:
    task = file.has_key("data", r"\{") and file.has_key(
        "annotations|completions|predictions", r"\["
    )
    return file.head[0] in "[{" and (task or file.has_key("original_width|annotation_id"))


def read(files: Sequence[LabelFile], options: Options) -> Iterator[Record]:
    def read_one(file: LabelFile) -> Iterator[Record]:
        document = file.json("original_width")
        tasks = document if isinstance(document, list) else [document]
        # JSON-MIN repeats a task for each of its annotations.
        latest = {
            (str(t["id"]) if "annotation_id" in t and "id" in t else i): t
            for i, t in enumerate(tasks)
        }
        predicted = options.detections and any(task.get("predictions") for task in tasks)
        for task in latest.values():
            record = Record(file)
            regions: list[Region] | None = []
            with record.at(None):
                full = isinstance(task.get("data"), dict)
                record.name_photo(_photo(task["data"] if full else task) or task.get("file_upload"))
                regions = _full_regions(task, predicted) if full else _min_regions(task, record)
                _fill(record, regions or [])
            if regions is not None:
                yield record

    return each_file(read_one)(files, options)


def _photo(data: dict[str, Any]) -> str | None:
    texts = {key: value for key, value in data.items() if isinstance(value, str)}
    photos = [
        v for v in texts.values() if clean_reference(v.strip()).lower().endswith(PHOTO_SUFFIXES)
    ]
    usual = [texts[key] for key in ("ocr", "image", "img") if key in texts]
    if len(set(photos)) > 1 and not set(usual) & set(photos):
        raise Unreadable(f"a task has several photos ({photos[0]}, {photos[1]}); export one a task")
    return next(iter([photo for photo in usual if photo in photos] or photos or usual), None)


def _full_regions(task: dict[str, Any], predicted: bool) -> list[Region] | None:
    """A region's shape, classes and text are separate results with one id."""
    made = (
        task.get("predictions") if predicted else task.get("annotations") or task.get("completions")
    )
    done = [a for a in made or () if not (a.get("was_cancelled") or a.get("skipped"))]
    if not done:
        return None
    chosen = max(done[::-1], key=lambda a: (bool(a.get("ground_truth")), a.get("updated_at") or ""))
    regions: dict[Any, Region] = {}
    for index, result in enumerate(chosen["result"]):
        if result.get("type") != "relation":
            key = str(result.get("id") or [index])
            regions[key] = {**result, **result["value"], **regions.get(key, {})}
    return [region for region in regions.values() if _has_shape(region)]


def _min_regions(task: dict[str, Any], record: Record) -> list[Region] | None:
    """JSON-MIN has no ids: each control lists its regions, and the texts stand apart, in order."""
    lists = [v for v in task.values() if isinstance(v, list) and v and all(map(_has_shape, v))]
    lists.sort(key=len, reverse=True)
    regions: dict[Any, Region] = {}
    for items in lists:
        seen: Counter[str] = Counter()
        for item in items:
            seen[shape := repr([item.get(key) for key in _GEOMETRY])] += 1
            regions[shape, seen[shape]] = {**item, **regions.get((shape, seen[shape]), {})}
    if not regions:
        return [] if task.get("annotation_id") else None
    fields = [
        value if isinstance(value, list) else [value]
        for key, value in task.items()
        if _TEXT_FIELD.search(key) and value and value not in lists and value != record.reference
    ]
    if not fields:
        return list(regions.values())
    texts = next((field for field in fields if len(field) == len(regions) == len(lists[0])), None)
    if texts is None:
        raise Unreadable(
            f"JSON-MIN does not say which of {len(regions)} regions the {len(fields[0])} texts "
            "belong to; export as JSON instead",
            lists[0][0].get(LINE),
        )
    return [
        {"text": text["text"] if isinstance(text, dict) else text, **region}
        for region, text in zip(regions.values(), texts, strict=True)
    ]


def _has_shape(region: Any) -> bool:
    return isinstance(region, dict) and any(key in region for key in _GEOMETRY)


def _fill(record: Record, regions: Sequence[Region]) -> None:
    for region in regions:
        if record.size is None:
            record.set_size(region.get("original_height"), region.get("original_width"))
    record.relative = record.size is None
    for region in regions:
        with record.at(region.get(LINE)):
            text = region.get("text") or ""
            text = " ".join(map(str, text)) if isinstance(text, list) else text
            classes = (v for key, v in region.items() if key.endswith(("labels", "choices")))
            mark = class_mark(name for names in classes for name in names)
            record.add(_points(region, record), text, mark, region.get("score"))


def _points(region: Region, record: Record) -> Sequence[float]:
    height, width = record.size or (1, 1)

    def pixels(values: Sequence[Any]) -> list[float]:
        return [float(v) * (height if i % 2 else width) / 100 for i, v in enumerate(values)]

    if "points" in region:
        return pixels(coordinates(region["points"]))
    if "rle" in region or "vertices" in region:
        raise Unreadable("brush and vector regions are not read; outline the text as a polygon")
    if record.relative and region.get("rotation"):
        raise Unreadable("a turned region needs original_width and original_height; add them")
    x, y = pixels([region["x"], region["y"]])
    if "radiusX" in region:
        shape = ellipse(x, y, *pixels([region["radiusX"], region["radiusY"]]))
    elif "keypointlabels" in region or str(region.get("type")).startswith("keypoint"):
        shape = [x, y]
    else:
        across, down = pixels([region["width"], region["height"]])
        shape = box(x, y, x + across, y + down)
    return turn(shape, region.get("rotation"), (x, y))


def dump(samples: Sequence[Sample], photos: Sequence[str]) -> Iterator[str]:
    """Tasks for Label Studio's own OCR template, with the photos as local files."""
    yield from json_list(
        {
            "data": {"ocr": f"/data/local-files/?d={quote(photo, errors='surrogateescape')}"},
            "annotations": [{"result": list(_results(sample))}],
        }
        for sample, photo in zip(samples, photos, strict=True)
    )


def _results(sample: Sample) -> Iterator[dict[str, Any]]:
    for i, polygon in enumerate(sample.polygons):
        if sample.size is None:
            raise InputError(
                f"label-studio needs the size of {sample.name}, whose photo was not found; "
                "name the photos' folder with --images"
            )
        shape = {"points": (polygon * 100 / sample.size[::-1]).tolist(), "closed": True}
        region = {
            "id": f"region{i}",
            "to_name": "image",
            "original_width": sample.size[1],
            "original_height": sample.size[0],
            "image_rotation": 0,
            **score_field(sample, i),
        }
        yield region | {"from_name": "poly", "type": "polygon", "value": shape}
        yield region | {
            "from_name": "label",
            "type": "labels",
            "value": shape | {"labels": ["Text"]},
        }
        if text := text_or_mark(sample, i):
            value = shape | {"text": [text]}
            yield region | {"from_name": "transcription", "type": "textarea", "value": value}


FORMAT = Format(
    recognise,
    read,
    Writer("tasks.json", dump, frozenset({"texts", "ignored", "scores", "line breaks"})),
    upright=True,
)
