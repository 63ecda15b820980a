"""Text that reads another way than its outline's shape suggests, such as upside down."""

from collections.abc import Sequence

from mt_labels.arrays import Floats
from mt_labels.geometry.ribbon import Ribbon
from mt_labels.geometry.straighten import ways_to_read
from mt_labels.sample import Attributes

ANGLE = "text_angle"
"""The attribute for the way that text reads, in degrees clockwise from the right.

It is on the upright picture, whichever frame a format keeps the outline in.
"""


def angle_attribute(outline: Floats, text: str, orientation: int | None) -> Attributes:
    """The angle of an upright outline that starts at its text's top left, if shapes may mislead.

    They may in any photo that its EXIF ``orientation`` turns. Labelling tools keep attributes,
    but not always the order of vertices.
    """
    half = len(outline) // 2
    angle = Ribbon(outline[:half], outline[: half - 1 : -1]).angle
    ways = ways_to_read(outline, text)
    odd = orientation not in (None, 1) or (ways and _apart(ways[0].angle, angle) > 45)
    return {ANGLE: round(angle)} if odd else {}


def way_of(ways: Sequence[Ribbon], attributes: Attributes) -> Ribbon:
    """The way that the attributes name, or else the likeliest."""
    try:
        angle = float(attributes[ANGLE])
    except (KeyError, TypeError, ValueError):
        return ways[0]
    return min(ways, key=lambda way: _apart(way.angle, angle))


def _apart(one: float, other: float) -> float:
    return abs((one - other + 180) % 360 - 180)
