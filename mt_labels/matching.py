"""Which instances of a photo's two versions are the same, and what changed in them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mt_labels.arrays import Floats
from mt_labels.classes import is_plain
from mt_labels.geometry.clip import clip_to
from mt_labels.sample import Sample

KINDS = ("added", "removed", "moved", "text", "class", "ignore")
STILL = 0.02
"""In pixels. Rounding, and a tool's percentages, move a point by less."""
_SAME_IOU = 0.3
_NO_TEXT = ("", "###", "#", "*", ".")
"""What formats give an ignored region in place of a text."""


class Match(NamedTuple):
    before: int
    after: int
    moved: bool


Matches = list[Match]


def match_instances(old: Sample, new: Sample) -> Matches:
    """One to one, in the old order. Both samples must be in one frame.

    Unmoved outlines pair first; then those that overlap best; then those near each other that
    alone have a text.
    """
    matches = list(_unmoved(old, new))
    if len(matches) < min(len(old.polygons), len(new.polygons)):
        matches = list(_unmoved(_as_tools_take(old), _as_tools_take(new)))
    for pair_up in (_overlapping, _same_text):
        rows = sorted(set(range(len(old.polygons))) - {match.before for match in matches})
        others = sorted(set(range(len(new.polygons))) - {match.after for match in matches})
        if not rows or not others:
            break
        for row, other in pair_up(old.select(rows), new.select(others)):
            moved = not _is_still(old.polygons[rows[row]], new.polygons[others[other]])
            matches.append(Match(rows[row], others[other], moved))
    return sorted(matches)


def instance_changes(old: Sample, new: Sample) -> list[tuple[str, int | None, int | None]]:
    """Each change's kind, and its instance's row before and after."""
    matches = match_instances(old, new)
    changes: list[tuple[str, int | None, int | None]] = []
    # A format without classes has not changed them.
    classed = any(old.classes) and any(new.classes)
    for before, after, moved in matches:
        first, second = old.classes[before], new.classes[after]
        relabelled = first != second and not (is_plain(first) and is_plain(second))
        differs = {
            "moved": moved,
            "text": not same_text(old, before, new, after),
            "class": relabelled and (classed or bool(second)),
            "ignore": old.ignore[before] != new.ignore[after],
        }
        changes += [(kind, before, after) for kind, changed in differs.items() if changed]
    kept_before, kept_after = ({match[side] for match in matches} for side in (0, 1))
    changes += [
        ("removed", row, None) for row in range(len(old.polygons)) if row not in kept_before
    ]
    changes += [("added", None, row) for row in range(len(new.polygons)) if row not in kept_after]
    return changes


def same_text(old: Sample, before: int, new: Sample, after: int) -> bool:
    """An ignore mark in a text's place is no change of the text."""
    sides = (old.texts[before], old.ignore[before]), (new.texts[after], new.ignore[after])
    masked = any(ignored and text.strip() in _NO_TEXT for text, ignored in sides)
    return masked or sides[0][0] == sides[1][0]


def _unmoved(old: Sample, new: Sample) -> Iterator[Match]:
    """The quick case, of equal outlines. Among several, one with the same text comes first."""
    free = defaultdict(list)
    for row, polygon in enumerate(new.polygons):
        free[_key(polygon)].append(row)
    waiting = list(enumerate(map(_key, old.polygons)))
    for needs_text in (True, False):
        unmatched = []
        for row, key in waiting:
            fits = (
                r for r in free.get(key, ()) if not needs_text or new.texts[r] == old.texts[row]
            )
            if (other := next(fits, None)) is None:
                unmatched.append((row, key))
            else:
                free[key].remove(other)
                yield Match(row, other, False)
        waiting = unmatched


def _as_tools_take(sample: Sample) -> Sample:
    """Writers cut an outline at the photo's edge, and repeat a line's last point."""

    def taken(polygon: Floats) -> Floats:
        while 1 < len(polygon) <= 3 and (polygon[-1] == polygon[-2]).all():
            polygon = polygon[:-1]
        return clip_to(polygon.round(6), sample.size) if sample.size else polygon

    return replace(sample, polygons=list(map(taken, sample.polygons)))


def _key(polygon: Floats) -> bytes:
    return (polygon.round(2) + 0.0).tobytes()


def _is_still(one: Floats, other: Floats) -> bool:
    """Whether two outlines have the same points, from any start and in either direction."""
    if one.shape != other.shape or not len(one):
        return one.shape == other.shape
    starts = np.flatnonzero((np.abs(other - one[0]) <= STILL).all(axis=1))[:8]
    steps = np.arange(len(one))
    orders = ((start + way * steps) % len(one) for start in starts for way in (1, -1))
    return any((np.abs(other[order] - one) <= STILL).all() for order in orders)


def _overlapping(old: Sample, new: Sample) -> Iterator[tuple[int, int]]:
    from mt_labels.geometry.overlap import overlaps
    from mt_labels.geometry.repair import repair_polygons

    pairs = overlaps(repair_polygons(old.polygons)[0], repair_polygons(new.polygons)[0])
    rows = zip(pairs.first.tolist(), pairs.second.tolist(), pairs.iou.tolist(), strict=True)
    ranked = []
    for row, other, iou in rows:
        # A line that slipped onto its neighbour is still the line with its text.
        texted = bool(old.texts[row]) and old.texts[row] == new.texts[other]
        if texted or iou >= _SAME_IOU:
            ranked.append((iou > 0.99, texted, iou, row, other))
    taken: tuple[set[int], set[int]] = set(), set()
    for *_, row, other in sorted(ranked, reverse=True):
        if row not in taken[0] and other not in taken[1]:
            taken[0].add(row)
            taken[1].add(other)
            yield row, other


def _same_text(old: Sample, new: Sample) -> Iterator[tuple[int, int]]:
    """Those that do not overlap: points, lines, and outlines moved by under twice their length."""
    rows: dict[str, list[int]] = defaultdict(list)
    others: dict[str, list[int]] = defaultdict(list)
    for sample, by_text in ((old, rows), (new, others)):
        for row, text in enumerate(sample.texts):
            by_text[text].append(row)
    for text in rows.keys() & others.keys():
        if len(rows[text]) == len(others[text]) == 1:
            one, other = old.polygons[rows[text][0]], new.polygons[others[text][0]]
            near = text and len(one) and len(other) and _are_near(one, other)
            if near or _is_still(one, other):
                yield rows[text][0], others[text][0]


def _are_near(one: Floats, other: Floats) -> bool:
    reach = 2 * max(np.ptp(one, axis=0).max(), np.ptp(other, axis=0).max())
    return bool(np.hypot(*(one.mean(axis=0) - other.mean(axis=0))) <= reach)
