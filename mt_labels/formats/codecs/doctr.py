"""docTR: ``labels.json`` beside ``images/``, with boxes of two or four points."""

import hashlib
import os
import posixpath
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import compress
from typing import Any

from mt_labels.classes import is_plain
from mt_labels.formats.label_file import LINE, LabelFile
from mt_labels.formats.record import Format, Record, coordinates, each_file
from mt_labels.formats.writer import Arrangement, Changes, Page, WholeSet, Writer
from mt_labels.io.files import READ_ERRORS
from mt_labels.sample import Sample

from .json_text import pairs, to_json
from .outlines import quads
from .shapes import box

_IGNORED = "ignored_polygons"
"""docTR has no ignore mark and passes over this key. We read it back."""
_NO_CLASS = "words"


def read(file: LabelFile) -> Iterator[Record]:
    for name, entry in file.json("polygons").items():
        record = Record(file, posixpath.normpath(posixpath.join("images", name)))
        with record.at(None):
            record.at(entry.get(LINE)).set_size(*entry.get("img_dimensions", (0, 0))[:2])
            for key, mark in (("polygons", ""), (_IGNORED, "ignore")):
                polygons = entry["polygons"] if key == "polygons" else entry.get(key, ())
                by_class = polygons if isinstance(polygons, dict) else {"": polygons}
                for class_name, group in by_class.items():
                    for values in map(coordinates, group):
                        points = box(*values) if len(values) == 4 else values
                        record.add(points, mark=mark, class_name=class_name)
        yield record


def dump(samples: Sequence[Sample], photos: Sequence[str], whole: WholeSet) -> Iterator[str]:
    by_class = not all(map(is_plain, whole.classes))
    # docTR learns its classes from the keys, which so must be the same in every split.
    classes = whole.once(_cared_classes) if by_class else ()
    yield "{"
    for index, (sample, photo) in enumerate(zip(samples, photos, strict=True)):
        entry: dict[str, Any] = {"img_dimensions": sample.size} if sample.size else {}
        if sample.image_path:
            with suppress(*READ_ERRORS):
                entry["img_hash"] = hashlib.sha256(sample.image_path.read_bytes()).hexdigest()
        entry["polygons"] = {name: [] for name in classes} if by_class else []
        rows = zip(sample.polygons, sample.classes, sample.ignore.tolist(), strict=True)
        for quad, name, ignored in rows:
            group = entry.setdefault(_IGNORED if ignored else "polygons", {} if by_class else [])
            (group.setdefault(name or _NO_CLASS, []) if by_class else group).append(pairs(quad))
        yield f"{',' if index else ''}\n{to_json(photo)}: {to_json(entry)}"
    yield "\n}\n"


def _cared_classes(whole: WholeSet) -> list[str]:
    names = (name for sample in whole.samples for name in compress(sample.classes, ~sample.ignore))
    return list(dict.fromkeys(name or _NO_CLASS for name in names))


def _fit(sample: Sample, decimals: int, changes: Changes) -> Sample | None:
    """docTR stacks a photo's polygons into one array of quads, and raises on an empty one."""
    if False not in sample.ignore.tolist():
        changes["photos with no text to learn are left out, since docTR raises on them: {}"] += 1
        return None
    return quads(sample, decimals, changes)


def _arrange(pages: Sequence[Page], whole: WholeSet) -> Arrangement:
    """Photos are named from ``images``, which must be there even for a path to lead out of it."""
    named = [page._replace(photos=list(map(_key, page.samples, page.photos))) for page in pages]
    leading_out = (page for page in named if any(key.startswith("../") for key in page.photos))
    keep = f".{whole.file or 'labels'}.keep"
    folders = (posixpath.dirname(page.name) for page in leading_out)
    return Arrangement(named, {posixpath.join(f, "images", keep): "" for f in folders})


def _key(sample: Sample, photo: str) -> str:
    if photo.startswith("images/"):
        return photo.removeprefix("images/")
    return f"../{photo}" if sample.image_path and not os.path.isabs(photo) else photo


FORMAT = Format(
    lambda file: file.head[0] == "{" and file.has_key("polygons", r"[\[{]"),
    each_file(read),
    Writer(
        "labels.json", dump, frozenset({"classes"}), fit=_fit, arrange=_arrange, exif="disputed"
    ),
    upright=True,
)
