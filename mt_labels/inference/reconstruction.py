"""From a center-mask probability map back to text polygons. See docs/method.md."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mt_labels.arrays import Array, Flags, Floats, Ints
from mt_labels.errors import InputError
from mt_labels.geometry.centers import (
    ACROSS,
    DOWN,
    center_at,
    distance_to,
    is_tall,
    scans_down,
    switch_below,
)
from mt_labels.geometry.contours import find_blobs, trace
from mt_labels.geometry.fill import checked_size
from mt_labels.geometry.offset import offset_ring, outlines
from mt_labels.geometry.ragged import unpack
from mt_labels.geometry.rings import clockwise, perimeter, signed_area, surely_simple
from mt_labels.geometry.sides import fit_sides
from mt_labels.limits import check_settings
from mt_labels.results import Result
from mt_labels.runtime.jit import kernel

_MITRE = 2.0
_TOLERANCE = 1.2
"""In pixels: a little over the one-pixel steps of a slanted edge."""
_REMEASURES = 4


@dataclass(frozen=True, eq=False, repr=False)
class Detections(Result):
    """Text found in one photo."""

    polygons: list[Floats]
    """Simple (K, 2) polygons of (x, y)."""
    scores: Floats

    def __len__(self) -> int:
        return len(self.polygons)


def reconstruct(
    probability: ArrayLike,
    mu: float = 0.5,
    stride: int = 1,
    *,
    threshold: float = 0.5,
    min_score: float = 0.0,
    rectangles: bool = False,
    longer_side: bool = False,
    always_across: bool = False,
) -> Detections:
    """Polygons, in input pixels, from an (H, W) map of center-mask probabilities from 0 to 1.

    Each blob over ``threshold`` is grown by mu / (1 - mu) times its PMD, and scored by its mean
    probability. ``mu``, ``stride``, ``longer_side`` and ``always_across`` are the targets' own.
    ``rectangles`` gives each polygon's smallest turned rectangle. The count has no cap.

    >>> mask = np.zeros((20, 100)); mask[5:15, 5:95] = 1
    >>> [polygon] = reconstruct(mask).polygons
    >>> (polygon.min(0).round() + 0).tolist(), polygon.max(0).round().tolist()
    ([0.0, 0.0], [100.0, 20.0])
    """
    check_settings(mu, stride)
    if not 0 < threshold < 1:
        raise InputError(f"the threshold must lie between 0 and 1, not {threshold}")
    values = _as_map(probability)
    if values.ndim != 2:
        raise InputError(f"the probability map must have shape (H, W), not {values.shape}")
    checked_size(values.shape)
    level = np.float32(threshold)
    blobs, scores, highest = find_blobs(values, level)
    if highest > 1.001 or math.isnan(scores.sum()):
        raise InputError(
            f"probabilities must be from 0 to 1, but the map reaches {values.max()}; "
            "apply a sigmoid to logits, and divide 8-bit maps by 255"
        )
    if min_score > 0:
        blobs, scores = blobs[scores >= min_score], scores[scores >= min_score]
    points, offsets, crossed = _grow_all(
        values,
        float(level),
        blobs,
        mu / (1 - mu),
        float(stride),
        switch_below(longer_side, always_across),
    )
    polygons = unpack(points, offsets)
    for i in crossed.nonzero()[0]:
        polygons[i] = outlines(polygons[i])[0]
    if rectangles:
        from mt_labels.geometry.rectangles import turned_rectangles

        polygons = turned_rectangles(polygons)
    return Detections(polygons, scores)


def _as_map(probability: Any) -> Array:
    """Float32 values, also of a tensor on any device, of any type, and with a gradient."""
    if hasattr(probability, "detach"):
        probability = probability.detach().float().cpu()
    try:
        return np.ascontiguousarray(probability, np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(f"the probability map must be an array of numbers ({error})") from None


@kernel
def _grow_all(
    values: Array, threshold: float, blobs: Ints, ratio: float, stride: float, switch: float
) -> tuple[Floats, Ints, Flags]:
    """The grown rings, packed, and which of them may cross themselves."""
    offsets, crossed = np.zeros(len(blobs) + 1, np.int64), np.zeros(len(blobs), np.bool_)
    contour = np.empty((2048, 2))
    rings = []
    for i in range(len(blobs)):
        length = trace(values, threshold, blobs[i, 0], blobs[i, 1], contour)
        if length > len(contour):
            contour = np.empty((2 * length, 2))
            trace(values, threshold, blobs[i, 0], blobs[i, 1], contour)
        ring = _grow(contour[:length], blobs[i, 2], ratio, stride, switch)
        crossed[i] = not surely_simple(ring)
        offsets[i + 1] = offsets[i] + len(ring)
        rings.append(ring)
    points = np.empty((offsets[-1], 2))
    for i, ring in enumerate(rings):
        for j in range(len(ring)):
            points[offsets[i] + j, 0] = ring[j, 0] * stride
            points[offsets[i] + j, 1] = ring[j, 1] * stride
    return points, offsets, crossed


@kernel
def _grow(contour: Floats, pixels: int, ratio: float, stride: float, switch: float) -> Floats:
    area, length = signed_area(contour), perimeter(contour)
    # Covered shares place an edge within its cell, and a thin blob must not be flattened.
    ring = clockwise(fit_sides(contour, min(_TOLERANCE / math.sqrt(stride), 0.6 * area / length)))
    if len(ring) < 3 or abs(signed_area(ring) - area) > area / 2:
        ring = clockwise(contour)
    if pixels < 0.8 * area - length / 4:  # A closed band: its hole is no part of its thickness.
        length = perimeter(ring)
        thickness = (length - math.sqrt(max(length**2 - 4 * math.pi * pixels, 0))) / (2 * math.pi)
        return offset_ring(ring, ratio * thickness / 2, _MITRE)
    if switch == 0 or not is_tall(ring):
        return _grow_by_pmd(ring, ratio, ACROSS)
    # The label was scanned downward if the shape that either scan gives back would be.
    down = _grow_by_pmd(ring, ratio, DOWN)
    if scans_down(down, switch):
        return down
    across = _grow_by_pmd(ring, ratio, ACROSS)
    return down if switch < math.inf and scans_down(across, switch) else across


@kernel
def _grow_by_pmd(ring: Floats, ratio: float, down: bool) -> Floats:
    x, y = center_at(ring, 0.5, down)
    depth = last = distance_to(ring, x, y)
    grown = offset_ring(ring, ratio * depth, _MITRE)
    # The label's centre is not quite the mask's, so measure again from the grown shape's.
    for _ in range(_REMEASURES):
        x, y = center_at(grown, 0.5, down)
        again = distance_to(ring, x, y)
        if not depth / 4 < again < 2 * depth or abs(again - last) < 0.002 * last:
            break
        last = again
        grown = offset_ring(ring, ratio * again, _MITRE)
    return grown
