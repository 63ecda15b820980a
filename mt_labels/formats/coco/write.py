"""Samples as a COCO file, with the source's own ids and categories where it had them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, count, repeat
from operator import mul
from typing import Any

import numpy as np

from mt_labels.alphabet import ALPHABET, WORD_CATEGORY, categories_of, letter_of
from mt_labels.arrays import Floats
from mt_labels.classes import is_plain
from mt_labels.formats.codecs import rules
from mt_labels.formats.codecs.json_text import (
    flat,
    json_list,
    says_more,
    size_fields,
    to_json,
)
from mt_labels.formats.codecs.outlines import three_points
from mt_labels.formats.codecs.parts import PART_KEYS, saved_shapes
from mt_labels.formats.writer import EVERYTHING, WholeSet, Writer
from mt_labels.sample import Attributes, Sample

from .annotation import OTHER_CHARACTERS, shape_in

Item = dict[str, Any]


def dump(samples: Sequence[Sample], photos: Sequence[str], whole: WholeSet) -> Iterator[str]:
    image_ids = _image_ids(samples)
    categories, category_ids = _categories(whole)
    about = {
        "info": whole.attributes.get("info", {}),
        "licenses": whole.attributes.get("licenses", []),
    }
    yield f'{to_json(about)[:-1]},\n"categories": {to_json(categories)},\n"images": '
    yield from json_list(
        rules.attribute_fields(sample.photo_attributes, "coco")
        | {"id": key, "file_name": photo, **size_fields(sample)}
        for key, sample, photo in zip(image_ids, samples, photos, strict=True)
    )
    others: list[Item] = []

    def annotations() -> Iterator[Item]:
        ids = _Ids(samples)
        for image, sample in zip(image_ids, samples, strict=True):
            words = _words(sample, image, category_ids, ids)
            yield from words.values()
            for character in _characters(sample, image, words, ids):
                if character["category_id"]:
                    yield character
                else:
                    others.append(character)

    yield ',\n"annotations": '
    yield from json_list(annotations())
    if others:
        yield f',\n"{OTHER_CHARACTERS}": '
        yield from json_list(others)
    yield "}\n"


class _Ids:
    """Gives each annotation its source's id, unless that is taken or is no whole number."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        every = chain.from_iterable(sample.attributes for sample in samples)
        given = [_own_id(each) for each in every if "id" in each]
        for sample in samples:
            if sample.characters and sample.characters.ids is not None:
                given.append(int(sample.characters.ids.max()))
        self._fresh = count(max((key for key in given if type(key) is int), default=0) + 1)
        self._taken: set[int] = set()

    def take(self, wanted: Any) -> int:
        if type(wanted) is not int or wanted in self._taken:
            return next(self._fresh)
        self._taken.add(wanted)
        return wanted


def _layout(attributes: Attributes) -> Mapping[str, Any]:
    return rules.layout_of(attributes, "coco") if rules.SAVED_AS in attributes else {}


def _own_id(attributes: Attributes) -> Any:
    return _layout(attributes).get("id", attributes.get("id"))


def _image_ids(samples: Sequence[Sample]) -> Sequence[Any]:
    """The ids that results made earlier would use: the source's, or else numeric names."""
    numeric = [int(s.name) if s.name.isdecimal() and len(s.name) < 16 else None for s in samples]
    for ids in ([sample.image_id for sample in samples], numeric):
        if None not in ids and len(set(ids)) == len(ids):
            return ids
    return range(1, len(samples) + 1)


def _categories(whole: WholeSet) -> tuple[list[Item], dict[str, Any]]:
    """The list for the file, and each class's id in it."""
    given: list[Item] = list(whole.attributes.get("categories", ()))
    if len({category["id"] for category in given}) < len(given):  # Joined sets can clash.
        given = [category | {"id": key} for key, category in enumerate(given, 1)]
    letters: list[Item] = []
    if whole.characters:
        # TextFuseNet fixes the ids of the word and of the letters.
        letters = [_category(key, letter_of(key)) for key in categories_of(ALPHABET).tolist()]
        given = [c for c in given if c["id"] == WORD_CATEGORY and len(c["name"]) > 1]
    by_name = {category["name"]: category for category in given}
    plain = next((name for name in (*by_name, *whole.classes) if name and is_plain(name)), "text")
    names = [name or plain for name in whole.classes] or ([] if given else [plain])
    taken = {category["id"] for category in (*given, *letters)}
    free = (key for key in count(WORD_CATEGORY) if key not in taken)
    for name in sorted(dict.fromkeys(names), key=lambda name: name != plain):
        if name not in by_name:
            given.append(by_name.setdefault(name, _category(next(free), name)))
    ids = {name: by_name[name or plain]["id"] for name in whole.classes}
    return sorted(given + letters, key=lambda c: c["id"]) if letters else given, ids


def _category(key: int, name: str) -> Item:
    return {"id": key, "name": name, "supercategory": "text"}


def _words(sample: Sample, image: Any, categories: Mapping[str, Any], ids: _Ids) -> dict[int, Item]:
    """By row."""
    words, ignore, more = {}, sample.ignore.tolist(), says_more(sample)
    rows: Iterable[tuple[int, Any]] = zip(range(len(ignore)), repeat(None))
    if any(map(_layout, sample.attributes)):
        rows = saved_shapes(sample, "coco", lambda shape: shape_in(shape)[1])
    for row, saved in rows:
        attributes, text = sample.attributes[row], sample.texts[row]
        layout = _layout(attributes)
        key = ids.take(layout.get("id", attributes.get("id")))
        word = words[row] = {
            "id": key,
            "image_id": image,
            "category_id": categories[sample.classes[row]],
            **(_polygon(sample.polygons[row]) if saved is None else saved),
            "iscrowd": int(ignore[row]),
        }
        word.pop("rotation", None)  # It is among the attributes.
        if text:
            word["text"] = word[layout.get("text_key", "text")] = text
        if more:
            placed = ["id"] if attributes.get("id") == key and "id" not in layout else []
            if saved or "shape" in layout:
                placed += ["shape_type", *(PART_KEYS if saved else ())]
            word |= rules.instance_fields(sample, row, "coco", placed)
        if saved and isinstance(saved.get("segmentation"), dict) and ignore[row]:
            word["ignore"] = True  # On a mask, iscrowd alone may only mean that it is one.
    return words


def _characters(sample: Sample, image: Any, words: Mapping[int, Item], ids: _Ids) -> Iterator[Item]:
    if (found := sample.characters) is None:
        return
    own = [None] * len(found) if found.ids is None else found.ids
    columns = categories_of(found.texts), own, found.words, found.ignore, found.scores, found.mined
    rows = zip(found.polygons, found.texts, *(np.asarray(c).tolist() for c in columns), strict=True)
    for polygon, text, category, key, word, ignored, score, mined in rows:
        yield {
            "id": ids.take(key),
            "image_id": image,
            "category_id": category,
            **_polygon(polygon),
            "iscrowd": int(ignored),
            **({"text": text} if text and not category else {}),
            "word_id": words[word]["id"] if word in words else -1,
            **({"score": score, "model_labelled": mined} if mined or score != 1 else {}),
        }


def _polygon(polygon: Floats) -> Item:
    values = flat(polygon)
    xs, ys = values[::2] or [0], values[1::2] or [0]
    left, top = min(xs), min(ys)
    twice = sum(map(mul, xs, ys[1:] + ys[:1])) - sum(map(mul, ys, xs[1:] + xs[:1]))
    return {
        "segmentation": [values],
        "bbox": [left, top, round(max(xs) - left, 6), round(max(ys) - top, 6)],
        "area": round(abs(twice) / 2, 2),
    }


WRITER = Writer(
    "annotations.json", dump, EVERYTHING, wants_size=True, fit=three_points, exif="upright"
)
