"""Titled panels on one dark page."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import PIL.Image
from PIL import ImageDraw

from mt_labels.arrays import Image

from .draw import INK, Colour
from .typefaces import setting

WHITE: Colour = (240, 243, 248)
MUTED: Colour = (150, 160, 178)
_NARROWEST = 470


@dataclass(frozen=True, eq=False)
class Panel:
    title: str
    caption: str
    image: Image
    legend: Sequence[tuple[str, Colour]] = ()


def arrange(title: str, facts: str, panels: Sequence[Panel]) -> Image:
    """Panels of one size in the full grid that comes closest to a screen's shape."""
    height, width = panels[0].image.shape[:2]
    unit = max(1.0, min(width, 2 * height) / 640)
    gap, head, above, below = (round(unit * length) for length in (26, 72, 40, 34))
    cell = max(width, _NARROWEST), above + height + below
    columns = min(
        (n for n in range(1, len(panels) + 1) if len(panels) % n == 0),
        key=lambda n: abs(np.log(n * cell[0] / (len(panels) / n * cell[1]) / 1.6)),
    )
    rows = len(panels) // columns
    page = PIL.Image.new(
        "RGB", (gap + columns * (cell[0] + gap), head + rows * (cell[1] + gap // 2) + gap // 2), INK
    )
    pen = ImageDraw.Draw(page)

    def write(
        x: float, y: float, text: str, size: int, colour: Colour, anchor: str = "ls"
    ) -> float:
        text, face = setting(text, round(size * unit), most=200)
        pen.text((x, y), text, colour, face, anchor=anchor)
        return float(face.getlength(text))

    end = gap + write(gap, head - gap * 0.8, title[:40] + "..." * (len(title) > 40), 30, WHITE)
    write(end + gap, head - gap * 0.8, facts, 19, MUTED)
    pen.line((gap, head - 2, page.width - gap, head - 2), (44, 51, 66), round(unit))
    corners = PIL.Image.new("L", (width, height))
    ImageDraw.Draw(corners).rounded_rectangle((0, 0, width - 1, height - 1), 6 * unit, 255)
    for index, panel in enumerate(panels):
        x = gap + index % columns * (cell[0] + gap)
        y = head + index // columns * (cell[1] + gap // 2) + above + gap // 4
        page.paste(PIL.Image.fromarray(panel.image), (x, y), corners)
        baseline, right = y - 11 * unit, float(x + cell[0])
        write(x, baseline, panel.title, 23, WHITE)
        write(x, y + height + 23 * unit, panel.caption, 17, MUTED)
        for name, colour in reversed(panel.legend):
            right -= write(right, baseline, name, 16, MUTED, "rs") + 17 * unit
            pen.ellipse((right, baseline - 11 * unit, right + 11 * unit, baseline), colour)
            right -= 14 * unit
    return np.asarray(page)
