"""Text that reads another way than its outline's shape suggests, such as upside down."""

from collections.abc import Sequence

import numpy as np

from mt_labels.arrays import Floats
from mt_labels.geometry.ribbon import Ribbon
from mt_labels.geometry.straighten import ways_to_read
from mt_labels.sample import Attributes

START = "top_left_vertex"
"""The attribute for the index of the vertex at the text's top left.

Unlike an angle, it stays true when a writer turns the photo or drops its EXIF tag.
"""


def start_attribute(
    outline: Floats, start: Floats, text: str, orientation: int | None
) -> Attributes:
    """Names the vertex nearest ``start``, if the shape may mislead, as under any EXIF turn."""
    ways = ways_to_read(outline, text)
    if not ways or (orientation in (None, 1) and _starting_at(ways, start) is ways[0]):
        return {}
    return {START: int(np.hypot(*(outline - start).T).argmin())}


def way_of(ways: Sequence[Ribbon], outline: Floats, attributes: Attributes) -> Ribbon:
    """The way that the attributes name, or else the likeliest."""
    try:
        return _starting_at(ways, outline[int(attributes[START])])
    except (LookupError, TypeError, ValueError, OverflowError):
        return ways[0]


def _starting_at(ways: Sequence[Ribbon], start: Floats) -> Ribbon:
    return min(ways, key=lambda way: float(np.hypot(*(way.top[0] - start))))
