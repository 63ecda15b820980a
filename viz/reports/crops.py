"""Crops for the reports: a piece of the photo as JPEG, under outlines that stay sharp as SVG."""

import base64
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mt_labels.arrays import Floats, Image, Size
from mt_labels.errors import InputError
from mt_labels.io.images import encode_image, read_image, resize
from mt_labels.limits import MAX_COORDINATE
from mt_labels.runtime.pool import map_in_threads
from mt_labels.sample import Sample

_FRAME = np.array([300, 180])
_MOST_VERTICES = 200


@dataclass(frozen=True, eq=False)
class View:
    """What to show. With no outlines, it is the whole photo."""

    sample: Sample
    labels: Sequence[Floats] = ()
    others: Sequence[Floats] = ()


@dataclass(frozen=True)
class Crop:
    """In the coordinates of a 300 x 180 frame."""

    outlines: list[tuple[str, str]]
    """A style's name, and points."""
    photo: tuple[float, ...] | None
    """x, y, width and height of the part of the frame that the photo fills."""
    jpeg: str | None


def _load(sample: Sample) -> Image | None:
    """The sample's photo. A report about broken photos must not stop at one."""
    try:
        return read_image(sample.image_path, upright=sample.upright) if sample.image_path else None
    except InputError:
        return None


def make_crops(views: Sequence[View]) -> dict[View, Crop]:
    """Each photo is decoded once, and let go when its crops are cut."""
    by_photo = defaultdict(list)
    for view in views:
        by_photo[view.sample].append(view)

    def cut(sample: Sample) -> dict[View, Crop]:
        image = _load(sample)
        size = sample.size or (None if image is None else (image.shape[0], image.shape[1]))
        return {view: _crop(view, image, size) for view in by_photo[sample]}

    return {view: crop for crops in map_in_threads(cut, by_photo) for view, crop in crops.items()}


def _crop(view: View, image: Image | None, size: Size | None) -> Crop:
    drawn = [
        (style, polygon[(np.abs(polygon) <= MAX_COORDINATE).all(axis=1)])
        for style, polygons in (("label", view.labels), ("other", view.others))
        for polygon in (np.asarray(p, float).reshape(-1, 2) for p in polygons)
    ]
    points = np.concatenate([np.zeros((0, 2)), *(polygon for _, polygon in drawn)])
    corner = np.array((size or (1, 1))[::-1], float)
    if len(points):
        if size:
            # A label far outside is shown with the nearest part of the photo.
            points = np.vstack([points, points.mean(axis=0).clip(0, corner)])
        low, high = points.min(axis=0), points.max(axis=0)
        scale = (_FRAME / np.maximum((high - low) * 1.4, 48)).min()
    else:
        low, high, scale = np.zeros(2), corner, (_FRAME / corner).min()
    origin = (low + high - _FRAME / scale) / 2
    outlines = [
        (style, " ".join(f"{x:.1f},{y:.1f}" for x, y in (_few(polygon) - origin) * scale))
        for style, polygon in drawn
    ]
    if size is None:
        return Crop(outlines, None, None)
    # A photo may be of another size than its labels state.
    density = np.ones(2) if image is None else image.shape[1::-1] / corner
    start = np.floor(origin.clip(0, corner) * density).astype(int)
    stop = np.ceil(((origin + _FRAME / scale).clip(0, corner) * density).round(3)).astype(int)
    extent = (stop - start) / density * scale
    photo = tuple(np.r_[(start / density - origin) * scale, extent].round(1).tolist())
    if image is None or (stop <= start).any():
        return Crop(outlines, photo, None)
    piece = image[start[1] : stop[1], start[0] : stop[0]]
    width, height = np.ceil(np.minimum(extent, stop - start)).astype(int).tolist()
    data = encode_image(resize(piece, (height, width)), ".jpg", quality=75)
    return Crop(outlines, photo, base64.b64encode(data).decode())


def _few(polygon: Floats) -> Floats:
    """Enough points for a small picture. A lone point is doubled, so that it draws as a dot."""
    return (
        polygon.repeat(2, 0)
        if len(polygon) == 1
        else polygon[:: len(polygon) // _MOST_VERTICES + 1]
    )
