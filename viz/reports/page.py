"""What all the reports share: sections of cards with crops, on one self-contained page."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from mt_labels.io.files import StrPath
from mt_labels.io.output import claim_file, replace_file

from .crops import View, make_crops

MOST_CROPS = 1200
"""Cards with a picture in one report, shared among its sections."""
MOST_ROWS = 1000
"""Further cases that a section lists without one. The page counts any beyond."""
_SIGNATURE = re.compile(
    rb"img-src data:; style-src 'unsafe-inline'\">\s*<title>(?:Label|Detection) "
)


@dataclass(frozen=True)
class Card:
    title: str
    lines: Sequence[str]
    places: Sequence[str]
    views: Sequence[View]


@dataclass(frozen=True)
class Section:
    title: str
    tone: str
    about: str
    cases: Sequence[Any]


def claim_report(path: StrPath) -> Path:
    """The path, unless something other than an earlier report is there."""
    return claim_file(path, _SIGNATURE, "a report")


def write_page(
    template: str,
    path: StrPath,
    sections: Sequence[Section],
    make_card: Callable[[Any], Card],
    **context: Any,
) -> None:
    """``context`` goes to the template, which takes ``title``, ``charts`` and ``notes``."""
    path = claim_report(path)
    # Short sections are shown whole, and the long ones share what is left.
    counts = np.array([len(section.cases) for section in sections])
    most = max(n for n in range(MOST_CROPS + 1) if np.minimum(counts, n).sum() <= MOST_CROPS)
    cards = [list(map(make_card, section.cases[: most + MOST_ROWS])) for section in sections]
    crops = make_crops([view for row in cards for card in row[:most] for view in card.views])
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["count"] = "{:,}".format
    page = environment.get_template(template).render(
        sections=list(zip(sections, cards, strict=True)),
        most=most,
        most_rows=MOST_ROWS,
        crops=crops,
        **{"charts": {}, "notes": (), **context},
    )
    replace_file(path, [page.encode(errors="backslashreplace")])
