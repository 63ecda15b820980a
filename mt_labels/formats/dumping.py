"""Numbers and JSON as the writers spell them."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ..arrays import Floats
from ..sample import Sample
from .record import IGNORE_TEXT

to_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def flat(polygon: Floats) -> list[float]:
    """x, y, x, y, ... with whole numbers as integers, which older scripts insist on."""
    return [int(value) if value.is_integer() else value for value in np.ravel(polygon).tolist()]


def pairs(polygon: Floats) -> list[list[float]]:
    values = flat(polygon)
    return [values[i : i + 2] for i in range(0, len(values), 2)]


def bounds(values: list[float]) -> list[float]:
    """x0, y0, x1, y1 of flat coordinates."""
    xs, ys = values[::2] or [0], values[1::2] or [0]
    return [min(xs), min(ys), max(xs), max(ys)]


def score_field(sample: Sample, index: int, key: str = "score") -> dict[str, float]:
    return {} if sample.scores is None else {key: float(sample.scores[index])}


def size_fields(sample: Sample) -> dict[str, int]:
    return {"height": int(sample.size[0]), "width": int(sample.size[1])} if sample.size else {}


def text_or_mark(sample: Sample, index: int) -> str:
    return IGNORE_TEXT if sample.ignore[index] else sample.texts[index]


def json_list(items: Iterable[Any]) -> Iterator[str]:
    """A JSON list with one item a line, so that findings can point at a line."""
    yield "["
    for index, item in enumerate(items):
        yield (",\n" if index else "\n") + to_json(item)
    yield "\n]"
