"""COCO: polygons, boxes, turned boxes, masks, ABCNet's curves and TextFuseNet's characters."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

import numpy as np

from ..alphabet import ALPHABET, WORD_CATEGORY, categories_of, letter_of
from ..arrays import Floats
from ..sample import Characters, Sample
from .coco_annotation import Annotation, add_word, parse_annotations
from .coco_results import Results, read_results
from .dumping import bounds, flat, json_list, score_field, size_fields, to_json
from .label_file import LabelFile, Unreadable
from .record import Format, Record, Shapes, Writer, each_file
from .shapes import words_of

__all__ = ["FORMAT", "Results", "read_results"]

_OTHERS = "other_characters"
"""Characters outside the alphabet stand under this key, where no 63-class trainer trips on them."""


def recognise(file: LabelFile) -> bool:
    return file.head[0] == "{" and file.has_key("images|annotations|categories", r"\[")


def read(file: LabelFile) -> Iterator[Record]:
    document = parse_annotations(file)
    letters = _letters(document.get("categories") or [])
    by_image: dict[str, list[Annotation]] = defaultdict(list)
    for annotation in (*document.pop("annotations"), *document.pop(_OTHERS, ())):
        if not isinstance(annotation, Annotation):
            raise Unreadable(f"the annotation {annotation!r:.80} has no image_id; add it")
        by_image[annotation.image].append(annotation)
    seen = set()
    for image in document["images"]:
        record = Record(file)
        with record.at(None):
            record.name_photo(image.get("file_name") or image.get("coco_url"))
            record.image_id = image["id"]
            annotations = by_image.pop(key := str(record.image_id), [])
            if key in seen:
                raise Unreadable(f"two images have the id {key:.60}; give each its own")
            seen.add(key)
            record.set_size(image.get("height"), image.get("width"))
            _fill(record, annotations, letters)
        yield record
    for key, annotations in by_image.items():
        record = Record(file, f"image {key}")
        message = f"{len(annotations)} annotations have the image_id {key:.60}, which no image has"
        record.fail(f"{message}; add the image or remove them", annotations[0].line or None)
        yield record


def _letters(categories: Sequence[dict[str, Any]]) -> dict[Any, str]:
    """The categories that are characters. A few one-letter class names do not make an alphabet."""
    names = {category["id"]: str(category.get("name")) for category in categories}
    letters = {key: name for key, name in names.items() if len(name) == 1}
    return {**letters, 0: ""} if 10 <= len(letters) < len(names) and 0 not in names else {}


def _fill(record: Record, annotations: list[Annotation], letters: dict[Any, str]) -> None:
    words: dict[Any, int] = {}
    characters, shapes = [], Shapes()
    if letters and any(annotation.category == 0 for annotation in annotations):
        annotations.sort(key=lambda annotation: annotation.id or 0)
    for annotation in annotations:
        with record.at(annotation.line):
            if annotation.category in letters and not annotation.error:
                shapes.add(annotation.points)
                characters.append(annotation)
            else:
                words[annotation.id] = len(record.rows)
                add_word(record, annotation)
    if characters and not record.problems:
        polygons = shapes.on_demand()
        if all(c.word is None for c in characters):
            owners = words_of(polygons, record.shapes.polygons())
        else:
            owners = np.array([words.get(c.word, -1) for c in characters])
        record.characters = Characters(
            polygons,
            [c.text or letters[c.category] for c in characters],
            owners,
            np.array([bool(c.mark) for c in characters]),
            np.array([1.0 if c.score is None else c.score for c in characters]),
            np.array([c.mined for c in characters]),
        )


def dump(samples: Sequence[Sample], photos: Sequence[str]) -> Iterator[str]:
    ids = _image_ids(samples)
    categories = [{"id": WORD_CATEGORY, "name": "text", "supercategory": "text"}]
    if any(sample.characters is not None for sample in samples):
        for key in categories_of(ALPHABET).tolist():
            categories.append({"id": key, "name": letter_of(key), "supercategory": "text"})
    yield f'{{"info": {{}},\n"categories": {to_json(categories)},\n"images": '
    yield from json_list(
        {"id": key, "file_name": photo, **size_fields(sample)}
        for key, sample, photo in zip(ids, samples, photos, strict=True)
    )
    others: list[dict[str, Any]] = []

    def annotations() -> Iterator[dict[str, Any]]:
        numbers = count(1)
        for key, sample in zip(ids, samples, strict=True):
            for annotation in _annotations(sample, key, numbers):
                if annotation["category_id"]:
                    yield annotation
                else:
                    others.append(annotation)

    yield ',\n"annotations": '
    yield from json_list(annotations())
    if others:
        yield f',\n"{_OTHERS}": '
        yield from json_list(others)
    yield "}\n"


def _image_ids(samples: Sequence[Sample]) -> Sequence[Any]:
    """The ids that results made earlier would use: the source's, or else numeric names."""
    numeric = [int(s.name) if s.name.isdecimal() and len(s.name) < 16 else None for s in samples]
    for ids in ([sample.image_id for sample in samples], numeric):
        if None not in ids and len(set(ids)) == len(ids):
            return ids
    return range(1, len(samples) + 1)


def _annotations(sample: Sample, image: Any, numbers: Iterator[int]) -> Iterator[dict[str, Any]]:
    def common(polygon: Floats, category: int, ignored: Any, text: str) -> dict[str, Any]:
        values = flat(polygon)
        x0, y0, x1, y1 = bounds(values)
        xs, ys = values[::2], values[1::2]
        area = sum([xs[i - 1] * ys[i] - xs[i] * ys[i - 1] for i in range(len(xs))]) / 2
        return {
            "id": next(numbers),
            "image_id": image,
            "category_id": category,
            "segmentation": [values],
            "bbox": [x0, y0, round(x1 - x0, 6), round(y1 - y0, 6)],
            "area": round(abs(area), 2),
            "iscrowd": int(ignored),
            **({"text": text} if text else {}),
        }

    words = [
        common(polygon, WORD_CATEGORY, sample.ignore[i], sample.texts[i]) | score_field(sample, i)
        for i, polygon in enumerate(sample.polygons)
    ]
    yield from words
    if (found := sample.characters) is None:
        return
    columns = categories_of(found.texts), found.words, found.ignore, found.scores, found.mined
    rows = zip(found.polygons, found.texts, *(np.asarray(c).tolist() for c in columns), strict=True)
    for polygon, text, category, word, ignored, score, mined in rows:
        annotation = common(polygon, category, ignored, "" if category else text)
        annotation["word_id"] = words[word]["id"] if word >= 0 else -1
        if mined or score != 1:
            annotation |= {"score": score, "model_labelled": mined}
        yield annotation


FORMAT = Format(
    recognise,
    each_file(read),
    Writer(
        "annotations.json",
        dump,
        frozenset({"texts", "ignored", "ignored texts", "scores", "characters", "line breaks"}),
        wants_size=True,
    ),
)
