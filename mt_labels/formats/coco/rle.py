"""Run-length masks, decoded only as far as their bounding box."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mt_labels.arrays import Flags, Ints
from mt_labels.formats.label_file import Unreadable
from mt_labels.limits import MAX_PIXELS


@dataclass(frozen=True, eq=False)
class Mask:
    """A patch of a photo-sized mask: ``pixels[0, 0]`` is the photo's pixel in row y, column x."""

    x: int
    y: int
    pixels: Flags


def decode_coco(segmentation: dict[str, Any]) -> Mask:
    """COCO's runs go down the columns, and may be packed into a string."""
    height, width = map(int, segmentation["size"])
    counts = segmentation["counts"]
    turned = decode(_unpack(counts) if isinstance(counts, str) else counts, width, height)
    return Mask(turned.y, turned.x, turned.pixels.T)


def decode(counts: Any, height: int, width: int) -> Mask:
    """Runs along the rows, of background and of the shape in turn."""
    if not 0 < height * width <= MAX_PIXELS or width < 0:
        raise Unreadable(f"a mask of {width} x {height} is past the limit of 250 megapixels")
    runs = np.array(counts, np.int64)
    if runs.ndim != 1 or ((runs < 0) | (runs > MAX_PIXELS)).any() or runs.sum() > height * width:
        raise Unreadable("the mask's runs do not fit its size; export it again")
    edges = np.cumsum(runs)[: len(runs) // 2 * 2].reshape(-1, 2)
    edges = edges[edges[:, 1] > edges[:, 0]]
    if not len(edges):
        return Mask(0, 0, np.zeros((0, 0), bool))
    top, bottom = int(edges[0, 0]) // width, -(-int(edges[-1, 1]) // width)
    lengths = np.diff(edges.ravel(), prepend=top * width, append=bottom * width)
    rows = np.repeat(np.arange(len(lengths)) % 2 == 1, lengths).reshape(-1, width)
    left, right = np.flatnonzero(rows.any(axis=0))[[0, -1]].tolist()
    return Mask(left, top, rows[:, left : right + 1].copy())


def _unpack(text: str) -> Ints:
    """Five bits a character, low bits first. From the fourth on, runs are relative to two back."""
    codes = np.frombuffer(text.encode("ascii"), np.uint8).astype(np.int64) - 48
    ends = np.flatnonzero(codes & 32 == 0) + 1
    if not len(ends) or ends[-1] != len(codes):
        raise Unreadable("the mask's runs are cut short; export it again")
    starts = np.concatenate([[0], ends[:-1]])
    shifts = 5 * (np.arange(len(codes)) - np.repeat(starts, ends - starts))
    runs = np.add.reduceat((codes & 31) << shifts, starts)
    runs -= (codes[ends - 1] & 16) << (shifts[ends - 1] + 1)
    runs[1::2], runs[2::2] = np.cumsum(runs[1::2]), np.cumsum(runs[2::2])
    return runs
