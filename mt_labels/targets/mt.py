"""The training targets of MT (Yang et al., 2021), from polygons alone. See docs/method.md."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mt_labels.arrays import Array, Flags, Floats, Ints, Polygons, Size
from mt_labels.geometry.centers import (
    center_at,
    check_count,
    distance_to,
    rays_from,
    scans_down,
    switch_below,
)
from mt_labels.geometry.fill import (
    checked_size,
    count_pixels,
    label_spans,
    paint,
    pool,
    spans_clockwise,
    spans_inside,
)
from mt_labels.geometry.offset import ROUND, offset_ring, outlines
from mt_labels.geometry.rings import bounds, clockwise, lies_within
from mt_labels.geometry.separation import clear_of, covers_a_cell, touches
from mt_labels.limits import check_settings
from mt_labels.outcome import FIRST_IGNORED, Outcome
from mt_labels.results import Result
from mt_labels.runtime.jit import kernel, variable

from .prepare import prepare

_LEAST_KEPT = 1 / 3
"""A center mask that keeps less than this beside its neighbours' would teach a wrong shape."""
_BOXES_COMPARED = 64
_FRESH_PIXELS = 2**23
"""Larger masks come straight from the system, whose zeros cost nothing until they are touched."""
_ASK_THE_OUTLINE = -1


@dataclass(frozen=True, eq=False, repr=False)
class Targets(Result):
    """One photo's targets. Row i of each per-instance array is polygon i.

    Masks are (H, W) uint8 zeros and ones at stride 1. At a larger stride they are
    (ceil(H / stride), ceil(W / stride)) float32, and hold the covered share of each cell.
    Coordinates and distances are in input pixels at any stride.
    """

    center_mask: Array
    """1 at least mu x PMD inside a cared-for contour."""
    text_mask: Array
    """1 inside a cared-for contour."""
    gap_mask: Array
    """0 on the ring between the contour and the center mask, 1 elsewhere (Eq. 11)."""
    valid_mask: Array
    """0 on ignored text, except under cared-for text. Multiply the loss by it."""
    centers: Array
    """(N, C, 2) float32. Like ``pmd`` and ``rays``, zeros where the outline is unusable."""
    pmd: Array
    """(N, C) float32."""
    rays: Array
    """(N, C, 8) float32."""
    center_valid: Flags
    """(N, C): the centres that count, being on the canvas and of an instance not ignored."""
    outcomes: Array
    """(N,) the `Outcome` of each instance."""
    pieces: Array
    """(N,) int32 pieces of each center mask: 0 if ignored, and over 1 if it is split."""
    size: Size
    mu: float
    stride: int

    def pmd_map(self) -> Array:
        """A float32 map the size of the masks: each PMD in its centre's cell, 0 elsewhere."""
        return self._scatter(self.pmd[..., None])[0]

    def ray_maps(self) -> Array:
        """Like `pmd_map`, one map for each of the eight rays."""
        return self._scatter(self.rays)

    def _scatter(self, values: Array) -> Array:
        maps = np.zeros((values.shape[2], *self.center_mask.shape), np.float32)
        x, y = (self.centers[self.center_valid] // self.stride).astype(np.intp).T
        maps[:, y, x] = values[self.center_valid].T
        return maps


def make_targets(
    polygons: Polygons,
    size: Size,
    ignore: ArrayLike | None = None,
    mu: float = 0.5,
    stride: int = 1,
    *,
    count: int = 5,
    longer_side: bool = False,
    always_across: bool = False,
) -> Targets:
    """All MT targets for (K, 2) polygons of (x, y) on a canvas of (height, width).

    ``ignore`` flags text to keep out of the loss. The keywords are those of `center_points`.
    A bad polygon never raises: it is repaired or masked out, and ``outcomes`` says
    which and why. Polygons may leave the canvas.

    >>> targets = make_targets([[(0, 0), (100, 0), (100, 20), (0, 20)]], (64, 128))
    >>> int(targets.text_mask.sum()), int(targets.center_mask.sum()), float(targets.pmd[0, 2])
    (2000, 900, 10.0)
    """
    check_settings(mu, stride)
    check_count(count)
    size = checked_size(size)
    mu, stride, n = float(mu), int(stride), len(polygons)
    points, offsets, areas, outcomes = prepare(polygons, ignore)
    rows, columns = -(-size[0] // stride), -(-size[1] // stride)
    masks = _blank_masks(rows * stride, columns * stride)
    centers, pmd, rays, center_valid, depths = _measure(
        points, offsets, areas, size, int(count), switch_below(longer_side, always_across)
    )
    order = areas.argsort(kind="stable")
    pieces, unsure = _draw(
        points, offsets, order, depths, mu, stride, masks, outcomes, center_valid
    )
    if unsure:
        for i in np.flatnonzero(pieces == _ASK_THE_OUTLINE):
            ring = clockwise(points[offsets[i] : offsets[i + 1]])
            pieces[i] = max(len(outlines(offset_ring(ring, -mu * depths[i], ROUND))), 1)
    if stride > 1:
        masks = _shares(masks, stride)
    return Targets(
        masks[0], masks[1], masks[2], masks[3],
        centers[:n], pmd[:n], rays[:n], center_valid[:n], outcomes[:n], pieces[:n],
        size, mu, stride,
    )  # fmt: skip


def _blank_masks(height: int, width: int) -> Array:
    """Center and text masks of zeros, then GAP and valid masks of ones, in one allocation."""
    if height * width > _FRESH_PIXELS:
        masks = np.zeros((4, height, width), np.uint8)
    else:
        masks = np.empty((4, height, width), np.uint8)
        masks[:2].fill(0)
    masks[2:].fill(1)
    return masks


def _shares(masks: Array, stride: int) -> Array:
    shares = np.empty((4, masks.shape[1] // stride, masks.shape[2] // stride), np.float32)
    for mask, out in zip(masks, shares, strict=True):
        pool(mask, stride, out)
    return shares


@kernel
def _measure(
    points: Floats, offsets: Ints, areas: Floats, size: Size, count: int, switch: float
) -> tuple[Array, Array, Array, Flags, Floats]:
    """Centres, PMD, rays, which centres are on the canvas, and each instance's PMD at 50%."""
    n = len(areas)
    centers = np.zeros((n, count, 2), np.float32)
    pmd = np.zeros((n, count), np.float32)
    rays = np.zeros((n, count, 8), np.float32)
    on_canvas = np.zeros((n, count), np.bool_)
    depths = np.zeros(n)
    for i in range(n):
        if areas[i] == 0:
            continue
        ring = points[offsets[i] : offsets[i + 1]]
        down = scans_down(ring, switch)
        for c in range(count):
            x, y = center_at(ring, (c + 0.5) / count, down)
            pmd[i, c] = distance = distance_to(ring, x, y)
            if 2 * c + 1 == count:
                depths[i] = distance
            rays_from(ring, x, y, rays[i, c])
            centers[i, c, 0], centers[i, c, 1] = x, y
            on_canvas[i, c] = 0 <= centers[i, c, 0] < size[1] and 0 <= centers[i, c, 1] < size[0]
        if count % 2 == 0:
            x, y = center_at(ring, 0.5, down)
            depths[i] = distance_to(ring, x, y)
    return centers, pmd, rays, on_canvas, depths


@kernel
def _draw(
    points: Floats,
    offsets: Ints,
    order: Ints,
    depths: Floats,
    mu: float,
    stride: int,
    masks: Array,
    outcomes: Array,
    center_valid: Flags,
) -> tuple[Array, bool]:
    """Paint the masks, and mark in ``outcomes`` and ``center_valid`` what cannot be painted.

    Small labels go first, because a large one loses less by giving way.
    """
    center, text, gap, valid = masks[0], masks[1], masks[2], masks[3]
    size, one, zero = center.shape, variable(1), variable(0)
    pieces = np.zeros(len(order), np.int32)
    boxes = np.empty((len(order), 4))
    cores: list[Ints] = []
    unsure = False
    for i in order:
        ring = points[offsets[i] : offsets[i + 1]]
        if outcomes[i] < FIRST_IGNORED and 2 * (1 - mu) * depths[i] < 1:
            outcomes[i] = Outcome.TOO_THIN.value
        if outcomes[i] >= FIRST_IGNORED:
            continue
        left, top, right, bottom = bounds(ring)
        inset = mu * depths[i]
        core = spans_clockwise(offset_ring(clockwise(ring), -inset, ROUND), size)
        if not covers_a_cell(core, stride):
            whole = lies_within(ring, size)
            outcomes[i] = Outcome.TOO_THIN.value if whole else Outcome.OUTSIDE.value
            continue
        box, inset = boxes[len(cores)], inset - stride / 2
        box[0], box[1], box[2], box[3] = left + inset, top + inset, right - inset, bottom - inset
        crowded = _may_touch(boxes, len(cores)) and touches(center, core, stride)
        if crowded:
            pixels = count_pixels(core)
            core = clear_of(center, core, stride)
            if count_pixels(core) < _LEAST_KEPT * pixels or not covers_a_cell(core, stride):
                outcomes[i] = Outcome.COVERED.value
                continue
        pieces[i] = label_spans(core)[1]
        if pieces[i] > 1 and not crowded:  # Perhaps only the canvas or a thin tip broke it up.
            pieces[i], unsure = _ASK_THE_OUTLINE, True
        paint(center, core, one)
        cores.append(core)
    ignored = False
    for i in order:
        if outcomes[i] >= FIRST_IGNORED:
            ignored = True
            paint(valid, spans_inside(points[offsets[i] : offsets[i + 1]], size), zero)
            for c in range(center_valid.shape[1]):
                center_valid[i, c] = False
    for i in order:
        if outcomes[i] < FIRST_IGNORED:
            spans = spans_inside(points[offsets[i] : offsets[i + 1]], size)
            paint(text, spans, one)
            paint(gap, spans, zero)
            if ignored:
                paint(valid, spans, one)
    for core in cores:
        paint(gap, core, one)
    return pieces, unsure


@kernel
def _may_touch(boxes: Floats, last: int) -> bool:
    """Whether the last box meets an earlier one. Among many, looking at the pixels is cheaper."""
    found = last > _BOXES_COMPARED
    for i in range(0 if found else last):
        across = boxes[i, 0] <= boxes[last, 2] and boxes[last, 0] <= boxes[i, 2]
        found |= across and boxes[i, 1] <= boxes[last, 3] and boxes[last, 1] <= boxes[i, 3]
    return found
