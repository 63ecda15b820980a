"""Pixel weights that bring a mask loss closer to the score, which counts words."""

import numpy as np

from mt_labels.arrays import Array, Floats
from mt_labels.geometry.fill import fill_polygons
from mt_labels.geometry.offset import offset_polygon
from mt_labels.targets import Targets, make_targets

_USUAL_AREA = 4000


def pixel_weights(
    polygons: list[Floats], targets: Targets, *, balance: float, separation: float
) -> Array:
    """A float32 map the size of the masks, 1 away from text.

    In and around a word, out to its PMD, pixels weigh its area to the power of ``-balance``.
    Those around two words at once, where a wrong pixel would join them and lose both, weigh
    ``1 + separation`` times as much.
    """
    size, stride = targets.valid_mask.shape, targets.stride
    weights, neighbours = np.ones(size, np.float32), np.zeros(size, np.int32)
    depths = targets.pmd[:, targets.pmd.shape[1] // 2]
    rows = sorted(np.flatnonzero(targets.pieces), key=lambda i: -depths[i])
    used = [polygons[i] for i in rows]
    for polygon, depth in zip(used, depths[rows], strict=True):
        grown = [piece / stride for piece in offset_polygon(polygon, depth, mitre=2)]
        around = fill_polygons(grown, size).view(bool)
        area = int(np.count_nonzero(fill_polygons([polygon / stride], size))) * stride**2
        weights[around] = (_USUAL_AREA / max(area, _USUAL_AREA / 16)) ** balance
        neighbours += around
    # Weight right up to a center mask would teach the network to draw it too thin.
    inner = make_targets(used, targets.size, mu=targets.mu / 2, stride=stride).center_mask
    weights[(neighbours > 1) & (inner == 0)] *= 1 + separation
    return weights
