"""Numbers and JSON as the writers spell them."""

import json
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from mt_labels.arrays import Floats
from mt_labels.formats.record import IGNORE_TEXT
from mt_labels.results import plain
from mt_labels.sample import Sample

to_json = json.JSONEncoder(ensure_ascii=False, check_circular=False, default=plain).encode


def flat(polygon: Floats) -> list[float]:
    """x, y, x, y, ... with whole numbers as integers, which older scripts insist on."""
    return [int(value) if value.is_integer() else value for value in polygon.ravel().tolist()]


def pairs(polygon: Floats) -> list[list[float]]:
    return [
        [int(x) if x.is_integer() else x, int(y) if y.is_integer() else y]
        for x, y in polygon.tolist()
    ]


def bounds(values: list[float]) -> list[float]:
    """x0, y0, x1, y1 of flat coordinates."""
    xs, ys = values[::2] or [0], values[1::2] or [0]
    return [min(xs), min(ys), max(xs), max(ys)]


def size_fields(sample: Sample) -> dict[str, int]:
    return {"height": sample.size[0], "width": sample.size[1]} if sample.size else {}


def text_or_mark(sample: Sample, index: int) -> str:
    return IGNORE_TEXT if sample.ignore[index] else sample.texts[index]


def json_list(items: Iterable[Any], spell: Callable[[Any], str] = to_json) -> Iterator[str]:
    """A JSON list with one item a line, so that findings can point at a line."""
    yield "["
    lines, before = map(spell, items), "\n"
    while batch := ",\n".join(islice(lines, 256)):
        yield before + batch
        before = ",\n"
    yield "\n]"


def says_more(sample: Sample) -> bool:
    """Whether an instance has fields besides its outline, text and class. Most sets have none."""
    return (
        sample.scores is not None or any(sample.attributes) or any(sample.model_labelled.tolist())
    )
