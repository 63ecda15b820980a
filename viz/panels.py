"""One function for each panel of the sheet."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from mt_labels.arrays import Array, Floats, Image, Size
from mt_labels.inference.reconstruction import Detections
from mt_labels.io.images import rescale, resize
from mt_labels.outcome import FIRST_IGNORED, Outcome
from mt_labels.sample import Characters
from mt_labels.targets import Targets

from .draw import GREEN, GREY, INK, Colour, chips, inscribe, shade, stroke, tag, tint
from .layout import WHITE, Panel

AMBER: Colour = (255, 196, 61)
BLUE: Colour = (72, 190, 255)
PINK: Colour = (255, 92, 170)
RED: Colour = (255, 99, 88)
VIOLET: Colour = (176, 140, 255)
_MOST_TAGS = 60


@dataclass(frozen=True, eq=False)
class View:
    """The photo at a panel's size. Everything given to a panel is in the frame ``size``."""

    photo: Image
    size: Size
    text_height: float
    """Of a typical word, in the panel's pixels. Marks shrink with it, to leave the text visible."""

    @cached_property
    def dimmed(self) -> Image:
        grey = cv2.cvtColor(cv2.cvtColor(self.photo, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        return np.asarray(cv2.addWeighted(self.photo, 0.14, grey, 0.24, 8), np.uint8)

    def softened(self) -> Image:
        return np.asarray(cv2.addWeighted(self.dimmed, 0.6, self.photo, 0.4, 0), np.uint8)

    @property
    def line(self) -> int:
        return 2 if self.text_height >= 20 else 1

    def place(self, polygons: Sequence[Floats]) -> list[Floats]:
        return rescale(polygons, self.size, self.photo.shape[:2])

    def outline(
        self, image: Image, polygons: Sequence[Floats], colour: Colour, fill: float = 0
    ) -> None:
        placed = self.place(polygons)
        if fill and placed:
            shade(image, placed, colour, fill)
            if self.line > 1:  # A dark edge keeps the line visible on any photo.
                stroke(image, placed, INK, 3)
        stroke(image, placed, colour, self.line if fill else 1)

    def cover(self, mask: Array, stride: int) -> Array:
        """A mask as the share of each of the panel's pixels."""
        pixels = np.rint(mask * 255).astype(np.uint8) if stride > 1 else mask * np.uint8(255)
        if stride > 1:
            pixels = pixels.repeat(stride, 0).repeat(stride, 1)[: self.size[0], : self.size[1]]
        return resize(pixels, self.photo.shape[:2]) / np.float32(255)

    def tagged(
        self, image: Image, polygons: Sequence[Floats], texts: Sequence[str], colour: Colour
    ) -> Image:
        if not self.has_room(polygons, texts):
            return image
        return tag(image, self.place(polygons), texts, colour, self.tag_size)

    @property
    def tag_size(self) -> int:
        return 14 if self.line > 1 else 12

    def has_room(self, polygons: Sequence[Floats], texts: Sequence[str]) -> bool:
        """Whether most tags fit between the polygons. On a receipt or a page they do not."""
        wanted = sum(bool(text.strip()) for text in texts)
        placed = chips(self.photo.shape[:2], self.place(polygons), texts, self.tag_size)
        return wanted <= _MOST_TAGS and sum(1 for _ in placed) >= 0.8 * wanted - 2


def _rows(polygons: Sequence[Floats], wanted: Array) -> list[Floats]:
    return [polygons[row] for row in np.flatnonzero(wanted).tolist()]


def labels_panels(
    view: View, words: Sequence[Floats], texts: Sequence[str], t: Targets, by_model: int
) -> list[Panel]:
    """The outlines, with their texts on tags, or else in a panel of their own."""
    image, legend = view.photo.copy(), []
    for name, colour, rows in (
        ("used", GREEN, t.outcomes == Outcome.USED),
        ("repaired", AMBER, (t.outcomes > Outcome.USED) & (t.outcomes < FIRST_IGNORED)),
        ("ignored", GREY, t.outcomes == Outcome.MARKED),
        ("unusable", RED, t.outcomes > Outcome.MARKED),
    ):
        if rows.any():
            view.outline(image, _rows(words, rows), colour, 0.55 if colour == GREY else 0.12)
            legend.append((f"{rows.sum():,} {name}", colour))
    shown = ["" if o == Outcome.MARKED else text for text, o in zip(texts, t.outcomes, strict=True)]
    caption = "Polygons and transcriptions" if len(words) else "No text: a negative example"
    if by_model:
        caption = f"{by_model:,} of {len(words):,} are model-labelled: check them"
    title = "A model's labels" if by_model == len(words) > 0 else "Labels"
    panels = [Panel(title, caption, view.tagged(image, words, shown, WHITE), legend)]
    if not view.has_room(words, shown):
        page = np.full_like(image, (28, 33, 45))
        view.outline(page, words, (58, 67, 86))
        page = inscribe(page, view.place(words), shown, WHITE)
        panels.append(Panel("Texts", "Each transcription in its place", page))
    return panels


def characters_panel(
    view: View, words: Sequence[Floats], polygons: Sequence[Floats], characters: Characters
) -> Panel:
    image, legend = view.softened(), []
    for name, colour, rows in (
        ("true", BLUE, ~characters.mined & ~characters.ignore),
        ("mined by a model", AMBER, characters.mined & ~characters.ignore),
        ("ignored", GREY, characters.ignore),
    ):
        if rows.any():
            stroke(image, view.place(_rows(polygons, rows)), colour, 1)
            legend.append((f"{rows.sum():,} {name}", colour))
    spelled = [""] * len(words)
    for word, letter in zip(characters.words.tolist(), characters.texts, strict=True):
        if word >= 0:
            spelled[word] += letter
    image = view.tagged(image, words, spelled, WHITE)
    return Panel("Characters", "A polygon for each glyph, and what they spell", image, legend)


def mask_panels(view: View, words: Sequence[Floats], t: Targets) -> tuple[Panel, Panel, Panel]:
    """The text mask, the center mask and the GAP ring, each with the ignored text."""
    base = view.dimmed.copy()
    ignored = [("ignored", GREY)] if t.valid_mask.min() < 1 else []
    if ignored:
        rows, columns = np.ogrid[: len(base), : base.shape[1]]
        hatch = np.where((rows + columns) % 7 < 2, 1, 0.25)
        tint(base, view.cover(1 - t.valid_mask, t.stride) * hatch, GREY, 0.8)
    text, center, gap = base.copy(), base.copy(), base.copy()
    tint(text, view.cover(t.text_mask, t.stride), GREEN, 0.7)
    tint(center, view.cover(t.center_mask, t.stride), AMBER, 0.9)
    view.outline(center, _rows(words, t.outcomes < FIRST_IGNORED), WHITE)
    tint(gap, view.cover(1 - t.gap_mask, t.stride), VIOLET, 0.9)
    return (
        Panel("Text mask", "Every pixel whose centre lies in a label", text, ignored),
        Panel("Center mask", f"The contour moved inward by {t.mu:g} x PMD", center, ignored),
        Panel("GAP ring", "Text that is not center mask; GAP is 0 here", gap, ignored),
    )


def center_panels(view: View, words: Sequence[Floats], t: Targets) -> tuple[Panel, Panel]:
    """The centres with their PMD circles, and with their rays."""
    circles = view.dimmed.copy()
    view.outline(circles, _rows(words, t.outcomes < FIRST_IGNORED), WHITE)
    rays = circles.copy()
    centers = t.centers[t.center_valid][:, None].astype(np.float64)
    scale = np.array(view.photo.shape[1::-1]) / view.size[::-1]

    rims = (centers + t.pmd[t.center_valid][:, None, None] * _compass(32)) * scale
    shade(circles, rims, BLUE, 0.25)
    stroke(circles, rims, BLUE, 1)
    ends = centers + t.rays[t.center_valid][:, :, None] * _compass(8)
    spokes = np.stack([np.broadcast_to(centers, ends.shape), ends], 2).reshape(-1, 2, 2)
    stroke(rays, spokes * scale, PINK, 1, closed=False)
    if view.text_height >= 10:
        for image in (circles, rays):
            stroke(image, centers.repeat(2, 1) * scale, WHITE, 2 * view.line)
    return (
        Panel("Centres and PMD", "Five centres, and each one's distance to the contour", circles),
        Panel("Rays", "From each centre to the contour, in eight directions", rays),
    )


def _compass(count: int) -> Floats:
    angles = np.arange(count) * 2 * np.pi / count
    return np.column_stack([np.cos(angles), np.sin(angles)])


def reconstruction_panel(
    view: View, words: Sequence[Floats], found: Detections, ious: Floats
) -> Panel:
    """``words`` are the labels that got a center mask, and ``ious`` has one number for each."""
    image = _over_labels(view, words, found, GREEN)
    image = view.tagged(image, words, [f"{iou:.3f}" for iou in ious], GREEN)
    caption = "Grown back from the center mask"
    caption += f"; mean IoU {ious.mean():.3f}" if len(ious) else ""
    return Panel("Reconstruction", caption, image, [("label", WHITE), ("result", GREEN)])


def detections_panel(view: View, words: Sequence[Floats], found: Detections) -> Panel:
    image = _over_labels(view, words, found, PINK)
    image = view.tagged(image, found.polygons, [f"{score:.2f}" for score in found.scores], PINK)
    legend = [("label", WHITE)] * bool(words) + [(f"{len(found.polygons):,} detected", PINK)]
    return Panel("Detections", "What the model finds, with its scores", image, legend)


def _over_labels(view: View, words: Sequence[Floats], found: Detections, colour: Colour) -> Image:
    image = view.softened()
    view.outline(image, found.polygons, colour, 0.28)
    view.outline(image, words, WHITE)
    return image
