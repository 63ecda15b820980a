"""Candidates from a model, and as a file of COCO results."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mt_labels.alphabet import categories_of, letter_of
from mt_labels.arrays import Array, Floats, Image, Size
from mt_labels.errors import InputError
from mt_labels.formats.coco import Results
from mt_labels.formats.codecs.json_text import bounds, flat, json_list
from mt_labels.io.images import rescale
from mt_labels.io.output import claim_file, replace_file
from mt_labels.sample import Sample

Propose = Callable[[Image], tuple[Sequence[Floats], Array, Array]]
"""From an RGB image to polygons on it, their scores, and TextFuseNet's categories."""
_SIGNATURE = re.compile(rb'\A\[\n(?:\{"model_labelled": true|\]\Z)')


def propose_for(propose: Propose, image: Image, size: Size, own: str, alphabet: str) -> Results:
    """The candidates in the frame ``size``, rounded as they are when saved.

    Their categories go from the model's ``own`` alphabet to the one that is mined.
    """
    polygons, scores, categories = propose(image)
    return Results(
        [polygon.round(2) for polygon in rescale(polygons, image.shape[:2], size)],
        np.asarray(scores, np.float64).round(5),
        categories_of([letter_of(int(category), own) for category in categories], alphabet),
        [None] * len(polygons),
    )


def result_ids(samples: Sequence[Sample], path: Path) -> list[int | str]:
    """The ``image_id`` of each photo, once it is sure that they can be saved at ``path``."""
    claim_file(path, _SIGNATURE, "a list of saved candidates")
    # Names also fit a cache of the same set, but a number would be taken for a COCO id.
    ids = [s.image_id if s.name.isdecimal() and s.image_id is not None else s.name for s in samples]
    if repeated := [key for key, count in Counter(ids).items() if count > 1]:
        raise InputError(f"several photos are named {repeated[0]}; save one --split at a time")
    return ids


def save_candidates(path: Path, ids: Sequence[int | str], found: Sequence[Results]) -> None:
    def rows() -> Iterator[dict[str, Any]]:
        for key, results in zip(ids, found, strict=True):
            columns = results.polygons, results.scores.tolist(), results.categories.tolist()
            for polygon, score, category in zip(*columns, strict=True):
                x0, y0, x1, y1 = bounds(values := flat(polygon))
                yield {
                    "model_labelled": True,
                    "image_id": key,
                    "category_id": category,
                    "score": score,
                    "bbox": [x0, y0, round(x1 - x0, 2), round(y1 - y0, 2)],
                    "segmentation": [values],
                }

    replace_file(path, (piece.encode(errors="backslashreplace") for piece in json_list(rows())))
