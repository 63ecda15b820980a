"""How a set draws its outlines, learned from those whose text is found."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mt_labels.arrays import Floats
from mt_labels.geometry.rectangles import turned_rectangles
from mt_labels.geometry.ribbon import Ribbon
from mt_labels.sample import Sample

from .evidence import Found, LabelEvidence

_USUAL_SPREAD, _TRUST = 0.12, 6
"""Until a set has shown its own in some more labels than this, its edges stray by this much."""


@dataclass(frozen=True, eq=False)
class Drawing:
    margins: Floats
    """The usual room at a text's start, end, top and bottom, as shares of its height."""
    spreads: Floats
    lines: bool
    """Whether a label holds a line rather than a word."""
    boxes: bool
    """Whether all outlines are upright boxes."""
    quads: bool

    def excess(self, found: Found) -> Floats:
        """The room at each edge beyond the usual, as shares of the text's height."""
        return found.margins / found.unit - self.margins

    def outline(self, ribbon: Ribbon) -> Floats:
        """The outline that this set would draw around a text."""
        start, end, top, bottom = self.margins.clip(-0.2, 1)
        along = 1 / max(ribbon.aspect, 0.5)
        band = ribbon.cut(-start * along, 1 + end * along, -top, 1 + bottom)
        if self.boxes:
            return Ribbon.of_box(*band.edge.min(0), *band.edge.max(0)).edge
        return (
            turned_rectangles([band.edge])[0]
            if self.quads and len(band.top) > 2
            else band.outline()
        )


def learn_drawing(samples: Sequence[Sample], labels: Sequence[LabelEvidence]) -> Drawing:
    found = [label.found for label in labels if label.found and not label.found.edits]
    margins = np.array([each.margins / each.unit for each in found if each.whole]).reshape(-1, 4)
    usual = np.median(np.vstack([margins, np.zeros((2, 4))]), 0)
    own = np.quantile(abs(margins - usual), 0.75, 0) / 1.15 if len(margins) else np.zeros(4)
    trust = len(margins) / (len(margins) + _TRUST)
    spreads = np.maximum(trust * own + (1 - trust) * _USUAL_SPREAD, 0.06)
    several = [
        len(label.text.split()) > 1 if label.found.spelled else label.found.words > 1
        for label in labels
        if label.found and (label.found.spelled or not label.text.strip())
    ]
    polygons = [p for s in samples for p, out in zip(s.polygons, s.ignore, strict=True) if not out]
    quads = bool(polygons) and all(len(polygon) == 4 for polygon in polygons)
    boxes = quads and sum(map(_is_box, polygons)) >= 0.98 * len(polygons)
    return Drawing(usual, spreads, sum(several) > 0.15 * len(several), boxes, quads)


def _is_box(quad: Floats) -> bool:
    return bool(np.isfinite(quad).all() and abs(quad - np.roll(quad, 1, 0)).min(1).max() < 0.01)
