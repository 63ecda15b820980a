"""A set as Ultralytics loads it: ``labels`` beside ``images``, and a ``data.yaml`` above them."""

import posixpath
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from mt_labels.arrays import Floats
from mt_labels.classes import is_plain
from mt_labels.formats.codecs.outlines import CLIPPED, rows_outside, size_of, with_polygons
from mt_labels.formats.writer import OPENCV_READS, Arrangement, Changes, Page, WholeSet, Writer
from mt_labels.geometry.clip import clip_to
from mt_labels.names import legal_name
from mt_labels.sample import Sample

_DATA = "data.yaml"
_SPLITS = ("train", "val", "test")
_MOST_NUMBERED = 1000


def fit(sample: Sample, decimals: int, changes: Changes) -> Sample:
    """Ultralytics passes over a whole photo for one line that is too short or leaves the photo."""
    sample = sample.select(~sample.ignore) if sample.ignore.any() else sample
    if not sample.polygons:
        return sample
    size, polygons = size_of(sample, "yolo"), list(sample.polygons)
    for row in rows_outside(polygons, size):
        polygons[row] = clip_to(polygons[row], size)
        changes[CLIPPED] += 1
    sample = with_polygons(sample, polygons)
    kept = list(map(_has_extent, polygons))
    changes["points, lines and outlines off their photo are left out: {}"] += kept.count(False)
    return sample if all(kept) else sample.select(kept)


def _has_extent(polygon: Floats) -> bool:
    return len(polygon) > 2 and all(min(axis) < max(axis) for axis in polygon.T.tolist())


def dump(samples: Sequence[Sample], photos: Sequence[str], whole: WholeSet) -> Iterator[str]:
    (sample,) = samples
    # A share needs four more places than a pixel, for photos of up to 10,000 of them a side.
    number = f" %.{max(whole.decimals + 4, 6)}f"
    numbers = whole.once(_numbering)[1]
    for polygon, name in zip(sample.polygons, sample.classes, strict=True):
        shares = polygon / size_of(sample, "yolo")[::-1] + 0.0
        if whole.once(_all_boxes):
            low, high = shares.min(axis=0), shares.max(axis=0)
            shares = np.array([(low + high) / 2, high - low])
        values = tuple(shares.ravel().tolist())
        yield f"{numbers[name]}{number * len(values) % values}\n"


def _all_boxes(whole: WholeSet) -> bool:
    """Ultralytics takes no mixture of boxes and polygons, and every task takes polygons."""
    return all(
        attributes.get("shape_type") == "rectangle" and _is_level_box(polygon)
        for sample in whole.samples
        for polygon, attributes in zip(sample.polygons, sample.attributes, strict=True)
    )


def _is_level_box(polygon: Floats) -> bool:
    xs, ys = polygon.T.tolist()
    return len(set(zip(xs, ys, strict=True))) == 4 and len(set(xs)) == len(set(ys)) == 2


def _numbering(whole: WholeSet) -> tuple[list[str], dict[str, int]]:
    """The names in order, and each class's number. Classes that only have a number keep it."""
    used = whole.classes
    if used and all(name in map(str, range(_MOST_NUMBERED)) for name in used):
        numbers = {name: int(name) for name in used}
        return list(map(str, range(max(numbers.values()) + 1))), numbers
    listed = [str(category["name"]) for category in whole.attributes.get("categories", ())]
    plain = next((name for name in used if name and is_plain(name)), "text")
    present = sorted({name or plain for name in used}, key=lambda name: (name != plain, name))
    names = list(dict.fromkeys([*(name for name in listed if name in present), *present]))
    return names or [plain], {name: names.index(name or plain) for name in used}


def arrange(pages: Sequence[Page], whole: WholeSet) -> Arrangement:
    import yaml

    def spelled(fields: dict[str, Any]) -> str:
        return yaml.safe_dump(fields, allow_unicode=True, sort_keys=False)

    names = {"names": dict(enumerate(whole.once(_numbering)[0]))}
    splits = {sample.split for sample in whole.samples}
    folders = {split: f"{split}/images" for split in _SPLITS if split in splits}
    folders = folders if any(splits) else {"train": "images"}
    files = {_DATA: spelled({"train": None, "val": None} | folders | names)}
    moved = list(map(_into_labels, pages))
    # Our own reader looks for the names only so far above a label file.
    deep = {posixpath.dirname(page.name) for page in moved if page.name.count("/") > 2}
    files |= {f"{folder}/{_DATA}": spelled(names) for folder in deep}
    return Arrangement(moved, files, list(_advice(splits, folders)))


def _into_labels(page: Page) -> Page:
    split = page.samples[0].split if page.samples else None
    home = f"{legal_name(split)}/" if split else ""
    return page._replace(name=f"{home}labels/{page.name.removeprefix(home)}")


def _advice(splits: set[str | None], folders: dict[str, str]) -> Iterator[str]:
    if "val" not in folders:
        yield f"Ultralytics needs a val split to train, and {_DATA} has none; --val-share makes one"
    if any(splits) and splits - folders.keys():
        yield f"{_DATA} lists only the photos in train, val and test; --split-of places the others"


WRITER = Writer(
    "{name}.txt",
    dump,
    frozenset({"classes"}),
    fit=fit,
    arrange=arrange,
    photos="beside",
    suffixes=OPENCV_READS,
    exif="disputed",
    by_stem=True,
)
