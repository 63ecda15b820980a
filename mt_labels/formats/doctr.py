"""docTR: ``labels.json`` beside ``images/``, with boxes of two or four points."""

import hashlib
import posixpath
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ..arrays import Floats
from ..files import READ_ERRORS
from ..sample import Sample
from .dumping import pairs, to_json
from .label_file import LINE, LabelFile
from .record import Format, Record, Writer, coordinates, each_file
from .shapes import box

_IGNORED = "ignored_polygons"
"""docTR has no ignore mark and passes over this key. We read it back."""


def read(file: LabelFile) -> Iterator[Record]:
    for name, entry in file.json("polygons").items():
        record = Record(file, posixpath.normpath(posixpath.join("images", name)))
        with record.at(None):
            record.at(entry.get(LINE)).set_size(*entry.get("img_dimensions", (0, 0))[:2])
            polygons = entry["polygons"]
            classes = polygons.values() if isinstance(polygons, dict) else [polygons]
            for group, mark in (*((c, "") for c in classes), (entry.get(_IGNORED, ()), "ignore")):
                for values in map(coordinates, group):
                    record.add(box(*values) if len(values) == 4 else values, mark=mark)
        yield record


def dump(samples: Sequence[Sample], photos: Sequence[str]) -> Iterator[str]:
    yield "{"
    for index, (sample, photo) in enumerate(zip(samples, photos, strict=True)):
        entry: dict[str, Any] = {"img_dimensions": sample.size} if sample.size else {}
        if sample.image_path:
            with suppress(*READ_ERRORS):
                entry["img_hash"] = hashlib.sha256(sample.image_path.read_bytes()).hexdigest()
        entry["polygons"] = []
        for polygon, ignored in zip(sample.polygons, sample.ignore, strict=True):
            entry.setdefault(_IGNORED if ignored else "polygons", []).append(pairs(_quad(polygon)))
        inside = photo.removeprefix("images/")
        key = inside if inside != photo or not sample.image_path else f"../{photo}"
        yield f"{',' if index else ''}\n{to_json(key)}: {to_json(entry)}"
    yield "\n}\n"


def _quad(polygon: Floats) -> Floats:
    """docTR stacks a photo's polygons into one array of quads."""
    import shapely

    if len(polygon) <= 4:
        return np.pad(
            polygon, ((0, 4 - len(polygon)), (0, 0)), "edge" if len(polygon) else "constant"
        )
    corners = shapely.get_coordinates(shapely.oriented_envelope(shapely.multipoints(polygon)))
    return _quad(corners[:4].round(4))


FORMAT = Format(
    lambda file: file.head[0] == "{" and file.has_key("polygons", r"[\[{]"),
    each_file(read),
    Writer("labels.json", dump, frozenset(), quads=True),
)
