"""Telling whether two files show the same photo."""

import cv2

from mt_labels.io.files import File
from mt_labels.io.images import read_photo_bytes, thumbnail

_RESAVED = 16
"""The most that a cell of a resized or re-saved copy's thumbnail differs, of 255."""


def look_alike(one: File, other: File) -> bool:
    """Whether the files are equal, or their pictures are at a glance."""
    first, second = read_photo_bytes(one), read_photo_bytes(other)
    return (
        first == second or cv2.absdiff(thumbnail(first)[1], thumbnail(second)[1]).max() <= _RESAVED
    )
