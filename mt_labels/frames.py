"""Moving a sample between frames: its photo's stored pixels, upright picture and other sizes."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from mt_labels.arrays import Floats, Size
from mt_labels.errors import InputError
from mt_labels.geometry.ragged import pack, unpack
from mt_labels.io.exif import TURNS
from mt_labels.io.files import File
from mt_labels.io.header import read_header
from mt_labels.sample import Sample, lazy_polygons


def with_header(sample: Sample, photo: File | None = None) -> Sample:
    """The sample with its size and orientation, where ``photo`` or its own can tell them."""
    photo = photo or sample.image_path
    if photo is not None and not (sample.size and sample.orientation):
        with suppress(InputError):
            header = read_header(photo)
            size = sample.size or header.size(sample.upright)
            return replace(sample, size=size, orientation=sample.orientation or header.orientation)
    return sample


def reframe(sample: Sample, upright: bool, like: Sample | None = None) -> Sample:
    """The sample on the upright picture, or on the stored pixels.

    ``like`` is a sample of the same photo, which knows its orientation if this one does not.
    Where neither does, the sample comes back as it is.
    """
    if sample.upright == upright:
        return sample
    known = with_header(sample if like is None or sample.orientation else like)
    if not (known.orientation and known.size):
        return sample
    if known.orientation == 1:
        return replace(sample, upright=upright)
    turn = TURNS[known.orientation] if upright else TURNS[known.orientation].back
    size = sample.size or (known.size if known.upright != upright else turn.size(known.size))
    turned = map_polygons(sample, lambda points: turn.points(points, size))
    return replace(turned, size=turn.size(size), upright=upright)


def onto(sample: Sample, other: Sample) -> Sample:
    """The sample in the frame of another one of the same photo: turned alike, and of its size."""
    if sample.orientation and other.orientation and sample.orientation != other.orientation:
        sample, other = _as_original(sample, other), _as_original(other, sample)
    swapped = sample.size and sample.size != other.size == sample.size[::-1]
    if swapped and not sample.orientation and TURNS[other.orientation or 1].swap:
        sample = replace(sample, upright=not other.upright)  # With no photo to ask, the size tells.
    sample = reframe(sample, other.upright, other)
    if sample.size is None or other.size is None or sample.size == other.size:
        return sample
    if sample.size == other.size[::-1]:
        raise InputError(
            f"{other.name}: one side is for {spell_size(sample.size)} and the other for "
            f"{spell_size(other.size)}, so one follows the photo's EXIF turn. "
            "Name the photos with --images"
        )
    scale = np.divide(other.size, sample.size)[::-1]
    return replace(map_polygons(sample, lambda points: points * scale), size=other.size)


def _as_original(copy: Sample, original: Sample) -> Sample:
    """A copy with no EXIF tag shows its original's upright picture, or else its stored pixels."""
    if copy.orientation != 1 or not (copy.image_path and original.image_path):
        return copy
    from mt_labels.io.images import read_photo_bytes, thumbnail

    (plain, cells), (header, upright) = (
        thumbnail(read_photo_bytes(photo)) for photo in (copy.image_path, original.image_path)
    )
    stored = TURNS[header.orientation].back.pixels(upright)
    misfits = [
        (plain.stored != header.size(turned), np.abs(cells.astype(int) - picture).sum())
        for turned, picture in ((False, stored), (True, upright))
    ]
    return replace(copy, upright=bool(misfits[1] < misfits[0]), orientation=header.orientation)


def check_size(sample: Sample, size: Size) -> None:
    """Refuse a photo of another size than the sample's labels state."""
    if sample.size not in (None, size):
        assert sample.size
        raise InputError(
            f"the photo is {spell_size(size)}, but {sample.label_path or 'its label record'} says "
            f"{spell_size(sample.size)}; use the photo that was labelled, or fix the size"
        )


def spell_size(size: Size) -> str:
    return f"{size[1]} x {size[0]}"


def map_polygons(sample: Sample, change: Callable[[Floats], Floats]) -> Sample:
    """The sample with ``change`` applied to the points of its words and of its characters."""
    characters = sample.characters
    if characters:
        points, offsets = pack(list(characters.polygons))
        characters = replace(characters, polygons=lazy_polygons(change(points), offsets))
    points, offsets = pack(sample.polygons)
    return sample.moved(unpack(change(points), offsets), characters)
