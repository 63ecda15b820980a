"""Every reading of a photo's lines that is worth having. Several may be of one place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from mt_labels.arrays import Image
from mt_labels.geometry.ribbon import Ribbon

from .arcs import arc_around
from .blobs import Blob
from .detector import SMALL, LineDetector
from .lines import Line, read_either_way
from .recogniser import Recogniser

_SURE = 0.9
_COVERED = 0.8
_LOOKS = 2
"""A line that runs out of one unbent window is followed into another."""
GF = 0.85
DBG = []
SEEN = 0.8


@dataclass(frozen=True, eq=False)
class Sighting:
    line: Line
    blob: Blob
    unbent: bool
    """Whether it was found in an unbent window."""


def search(detector: LineDetector, recogniser: Recogniser, image: Image) -> Iterator[Sighting]:
    """Scale by scale, the lines that are not yet well read, and the arcs that they may be on."""
    seen, read, settled, looked = (_Cover(image) for _ in range(4))
    for level in detector.survey(image):
        blobs = [b for b in level if not (read if b.pixels >= SMALL else seen).holds(b.ribbon)]
        for look in range(_LOOKS + 1):
            doubts = []
            lines = read_either_way(recogniser, image, [blob.ribbon for blob in blobs])
            for blob, line in zip(blobs, lines, strict=True):
                yield Sighting(line, blob, look > 0)
                # One large letter may be part of a word that only a coarser scale shows.
                whole = len(line.spelling.letters) > (blob.pixels > 40) and not (look and blob.cut)
                sure = whole and line.spelling.score > _SURE
                seen.add(blob.ribbon)
                if sure:
                    read.add(blob.ribbon)
                if sure and (look or (blob.fill > GF and blob.score > 0.8)):
                    settled.add(blob.ribbon)
                elif blob.pixels >= SMALL and (not look or (blob.cut and line.spelling.merit > 0.5)):
                    doubts.append(blob)
            blobs = []
            for blob in sorted(doubts, key=lambda blob: -blob.ribbon.length) if look < _LOOKS else ():
                if look or not looked.holds(blob.ribbon.padded(SEEN, 0)):
                    if window := arc_around(image, blob.ribbon, blob.contour):
                        looked.add(window)
                        blobs += detector.look(image, window)
            blobs = _distinct([b for b in blobs if b.score > 0.5 and not settled.holds(b.ribbon)])


def _distinct(blobs: Sequence[Blob]) -> list[Blob]:
    """Without those that are all but the same as an earlier one, as two windows may give."""
    kept: list[Blob] = []
    for blob in blobs:
        ends, near = blob.ribbon.middle[[0, -1]], 0.3 * blob.ribbon.height
        others = (other.ribbon.middle[[0, -1]] for other in kept)
        if all(min(abs(ends - o).max(), abs(ends - o[::-1]).max()) > near for o in others):
            kept.append(blob)
    return kept


class _Cover:
    """A part of the photo, as a mask of at most four megapixels."""

    def __init__(self, image: Image) -> None:
        self._scale = min(2000 / np.sqrt(image.shape[0] * image.shape[1]), 1)
        self._mask = np.zeros([int(side * self._scale) + 1 for side in image.shape[:2]], np.uint8)

    def add(self, ribbon: Ribbon) -> None:
        cv2.fillPoly(self._mask, [(ribbon.edge * self._scale).astype(np.int32)], 1)

    def holds(self, ribbon: Ribbon) -> bool:
        points = ribbon.at(np.linspace(0.04, 0.96, 24)[:, None], [0.35, 0.5, 0.65]).reshape(-1, 2)
        x, y = (points * self._scale).astype(int).clip(0, np.subtract(self._mask.shape[::-1], 1)).T
        return bool(self._mask[y, x].mean() >= _COVERED)
