"""Every reading of a photo's lines that is worth having. Several may be of one place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from mt_labels.arrays import Image

from .arcs import arc_around
from .blobs import Blob
from .cover import Cover
from .detector import SMALL, LineDetector
from .lines import Line, read_either_way
from .recogniser import Recogniser

Look = Literal["first", "coarse", "unbent"]
_SURE = 0.9
_MOST_WINDOWS = 24
"""Bounds the time that a photo of clutter takes."""


@dataclass(frozen=True, eq=False)
class Sighting:
    line: Line
    blob: Blob
    look: Look
    """How the detector saw it."""


def search(detector: LineDetector, recogniser: Recogniser, image: Image) -> list[Sighting]:
    """Scale by scale, the lines that are not yet well read, and the arcs that they may be on."""
    state = _Search(detector, recogniser, image)
    closer, whole, coarse = detector.survey(image)
    for blobs in (closer, whole, coarse):
        doubts = state.read(state.unknown(blobs), "coarse" if blobs is coarse else "first")
        cut_off = state.read(state.unbend(doubts, again=False), "unbent")
        state.read(state.unbend(cut_off, again=True), "unbent")
    return state.sightings


class _Search:
    def __init__(self, detector: LineDetector, recogniser: Recogniser, image: Image) -> None:
        self._detector, self._recogniser, self._image = detector, recogniser, image
        self.sightings: list[Sighting] = []
        # Where a line was seen, was read well, needs no second look, and has had one.
        self._seen, self._read, self._settled, self._unbent = (
            Cover(image.shape[:2]) for _ in range(4)
        )
        self._windows = 0

    def unknown(self, blobs: Sequence[Blob]) -> list[Blob]:
        """A coarser scale has nothing to add to small text."""
        covers = (self._read if blob.pixels >= SMALL else self._seen for blob in blobs)
        return [
            blob for blob, cover in zip(blobs, covers, strict=True) if not cover.holds(blob.ribbon)
        ]

    def read(self, blobs: Sequence[Blob], look: Look) -> list[Blob]:
        """Reads the blobs, and returns those that are worth unbending."""
        ribbons, doubts, unbent = [blob.ribbon for blob in blobs], [], look == "unbent"
        lines = read_either_way(self._recogniser, self._image, ribbons, wary=look == "first")
        for blob, line in zip(blobs, lines, strict=True):
            self.sightings.append(Sighting(line, blob, look))
            # One large letter may be part of a word that only a coarser scale shows.
            whole = len(line.spelling.letters) > (blob.pixels > 40) and not (unbent and blob.cut)
            sure = whole and line.spelling.score > _SURE
            self._seen.add(blob.ribbon)
            if sure:
                self._read.add(blob.ribbon)
            if sure and (unbent or (blob.fill > 0.85 and blob.score > 0.8)):
                self._settled.add(blob.ribbon)
            elif blob.pixels >= SMALL and (not unbent or (blob.cut and line.spelling.merit > 0.5)):
                doubts.append(blob)
        return doubts

    def unbend(self, doubts: Sequence[Blob], *, again: bool) -> list[Blob]:
        """The new lines on the arcs of these. ``again`` follows lines that ran out of a window."""
        found: list[Blob] = []
        for blob in sorted(doubts, key=lambda blob: -blob.ribbon.length):
            known = not again and self._unbent.holds(blob.ribbon.padded(0.8, 0))
            if known or self._windows >= _MOST_WINDOWS:
                continue
            if window := arc_around(self._image, blob.ribbon, blob.contour):
                self._windows += 1
                self._unbent.add(window)
                found += self._detector.look(self._image, window)
        new = (blob for blob in found if blob.score > 0.5 and not self._settled.holds(blob.ribbon))
        return list(_distinct(list(new)))


def _distinct(blobs: Sequence[Blob]) -> Iterator[Blob]:
    """Without those that are all but the same as an earlier one, as two windows may give."""
    ends = [blob.ribbon.middle[[0, -1]] for blob in blobs]
    for row, blob in enumerate(blobs):
        apart = (abs(ends[row] - way).max() for other in ends[:row] for way in (other, other[::-1]))
        if min(apart, default=np.inf) > 0.3 * blob.ribbon.height:
            yield blob
