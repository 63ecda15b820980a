"""What one photo shows at each of its labels and between them. Nothing is judged here."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from mt_labels.arrays import Floats, Image
from mt_labels.geometry.overlap import overlaps
from mt_labels.geometry.repair import repair_polygons
from mt_labels.geometry.ribbon import Ribbon
from mt_labels.geometry.straighten import ways_to_read
from mt_labels.inference.detector import Detector
from mt_labels.inference.ocr import Ocr
from mt_labels.inference.ocr.recogniser import Recogniser
from mt_labels.parts import are_parts
from mt_labels.sample import Sample

from .letters import shapes
from .locate import Match, count_rows, covered_by, matches, reach_of
from .proofread import AGREES, Proof, proofreader_of
from .unlabelled import Sightings, sightings_of
from .words import Word, joined, words_around, words_of

_SNUG = 0.3
"""An outline whose edges are all within so many heights of a word's needs no second reading."""
_CENTRED = 0.17
_LONGEST = 500
"""Letters in a label that may still be one line."""


@dataclass(frozen=True, eq=False, slots=True)
class Found:
    """A label's text, where the models see it."""

    text: str
    edits: int
    whole: bool
    margins: Floats
    """Pixels by which the outline reaches beyond it: at its start, end, top and bottom."""
    height: float
    edge: Floats
    """The ends of its ribbon's rungs."""
    words: int
    spelled: bool
    """Whether it was found by its letters, rather than by its place alone."""

    @property
    def is_exact(self) -> bool:
        return self.spelled and self.whole and not self.edits

    @property
    def unit(self) -> float:
        """Its height, and a little, since nobody draws to less than a pixel."""
        return self.height + 2


@dataclass(frozen=True, eq=False, slots=True)
class LabelEvidence:
    row: int
    text: str
    """The label's, or empty if that says nothing of what this outline shows."""
    length: float
    height: float
    proof: Proof
    found: Found | None
    seen: float
    """The share of the outline in which a detector sees text."""
    strokes: float
    """How much of the outline's length has edges that cross it, as letters have."""
    rows: int
    """Lines of text that lie in it and in no other label."""
    pull: float | None = None
    """For one that reads well though its text seems off centre, see `Proofreader.pull`."""


@dataclass(frozen=True, eq=False)
class Evidence:
    labels: Sequence[LabelEvidence]
    sightings: Sightings
    foreign: int
    """Labels with letters that the recogniser lacks."""
    size: tuple[int, int]


@dataclass(frozen=True, eq=False)
class _Site:
    """A label among the photo's words."""

    row: int
    text: str
    ways: Sequence[Ribbon]
    near: Sequence[Word]
    free: Sequence[Word]
    """Those near it that no other label lies on."""
    rows: int
    seen: float


def gather(image: Image, sample: Sample, ocr: Ocr, detector: Detector | None) -> Evidence:
    """``detector`` is the user's own, whose words are added to those of ``ocr``."""
    words, own = _words(image, ocr, detector)
    outlines = repair_polygons(sample.polygons)[0]
    reader, cared = proofreader_of(ocr.recogniser), np.flatnonzero(~sample.ignore).tolist()
    legible = [row for row in cared if reader.knows(sample.texts[row])]
    sites = list(_sites(image, sample, legible, outlines, words))
    located, labels = _share_out(sites), []
    for site in sites:
        label, match = _examine(image, ocr.recogniser, site, located.get(site.row))
        labels.append(label)
        if match:
            located[site.row] = match
    claimed = [_band_of(match).edge for match in located.values()]
    sightings = sightings_of(words, own, outlines, sample.ignore, claimed)
    return Evidence(labels, sightings, len(cared) - len(legible), (image.shape[0], image.shape[1]))


def _sites(
    image: Image,
    sample: Sample,
    rows: Sequence[int],
    outlines: Sequence[Floats],
    words: Sequence[Word],
) -> Iterator[_Site]:
    pairs = overlaps(outlines, repair_polygons([word.ribbon.edge for word in words])[0])
    # What is seen but cannot be read is often no text.
    weights = np.array([1 if word.text else 0.5 for word in words])[pairs.second]
    seen = np.bincount(pairs.first, weights * pairs.first_share, len(outlines)).clip(max=1)
    tree = shapely.STRtree([shapely.multipoints(word.ribbon.edge) for word in words])
    parts, owners = are_parts(sample), defaultdict(set)
    on_words = pairs.select(pairs.second_share > 0.2)
    for row, at in zip(on_words.first.tolist(), on_words.second.tolist(), strict=True):
        owners[at].add(row)
    for row in rows:
        text = "" if parts[row] else sample.texts[row]
        if len(text) > _LONGEST or not (ways := _ways(sample.polygons[row], text, image)):
            continue
        own = pairs.select(np.arange(*np.searchsorted(pairs.first, [row, row + 1])))
        ways = _as_read(ways, [words[at] for at in own.second], own.areas)
        near = sorted(tree.query(shapely.multipoints(reach_of(ways[0]))))
        inside = [at for at in own.second[own.second_share > 0.6] if owners[at] <= {row}]
        yield _Site(
            row,
            text,
            ways,
            near=[words[at] for at in near],
            free=[words[at] for at in near if owners[at] <= {row}],
            rows=count_rows(ways[0], [words[at] for at in inside]),
            seen=float(seen[row]),
        )


def _words(image: Image, ocr: Ocr, detector: Detector | None) -> tuple[list[Word], Floats]:
    """The words, and for each how much of it the user's own detector sees."""
    words = words_of(ocr.read(image))
    if detector is None:
        return words, np.ones(len(words))
    own = words_of(ocr.transcribe(image, detector.detect(image).polygons))
    pairs = overlaps(*(repair_polygons([w.ribbon.edge for w in ws])[0] for ws in (words, own)))
    shared = np.bincount(pairs.first, pairs.first_share, len(words)).clip(max=1)
    read = pairs.select(np.array([bool(word.text) for word in words], bool)[pairs.first])
    known = np.bincount(read.second, read.second_share, len(own))
    added = [word for word, share in zip(own, known, strict=True) if share < 0.3]
    kept = [at for at, word in enumerate(words) if word.text or shared[at] < 0.3]
    return [words[at] for at in kept] + added, np.append(shared[kept], np.ones(len(added)))


def _ways(polygon: Floats, text: str, image: Image) -> list[Ribbon]:
    """None for a broken outline or one off the photo, which are `check`'s to report."""
    ways, corner = ways_to_read(polygon, text), np.array(image.shape[1::-1])
    if not ways or min(ways[0].height, ways[0].length) < 1:
        return []
    low, high = ways[0].edge.min(0), ways[0].edge.max(0)
    on_photo = (high > 0).all() and (low < corner).all() and (high - low < 3 * corner).all()
    return ways if on_photo else []


def _as_read(ways: list[Ribbon], words: Sequence[Word], areas: Floats) -> list[Ribbon]:
    """The ways, led by the one in which the words in the outline run."""
    read = [(area, word) for area, word in zip(areas, words, strict=True) if len(word.letters) > 1]
    if not read:
        return ways
    area, word = max(read, key=lambda each: each[0])
    if area < 0.3 * ways[0].length * ways[0].height:
        return ways
    best = max(ways, key=lambda way: round(np.cos(np.radians(way.angle - word.ribbon.angle))))
    return [best, *(way for way in ways if way is not best)]


def _share_out(sites: Sequence[_Site]) -> dict[int, Match]:
    """Each label's best match, of those whose letters no other label has a better right to."""
    candidates = [
        (site.row, match)
        for site in sites
        if shapes(site.text)
        for match in matches(site.ways[0], shapes(site.text), site.near)
    ]
    located: dict[int, Match] = {}
    taken: set[tuple[Word, int]] = set()
    for row, match in sorted(candidates, key=lambda each: each[1].cost):
        if row not in located and 2 * len(taken.intersection(match.letters)) < len(match.letters):
            located[row] = match
            taken.update(match.letters)
    return located


def _examine(
    image: Image, recogniser: Recogniser, site: _Site, match: Match | None
) -> tuple[LabelEvidence, Match | None]:
    way, letters, strokes = site.ways[0], shapes(site.text), 1.0
    if match and match.whole and not match.edits and _stray(match) < _SNUG * way.height:
        score = min(part.score for part in match.parts)
        proof = Proof(_text_of(match), score, score, 0.0, True)
    else:
        best, proof = proofreader_of(recogniser).check(image, site.ways, site.text)
        agrees = bool(letters) and proof.doubt < AGREES
        if best is not way and agrees:
            way, match = best, None
        strokes = _strokes(image, way)
        if not match and letters and strokes > 0:
            # Where the outline all but reads, so would a row beside it, and be taken for a shift.
            levels = (0.0,) if proof.doubt < 1.2 * len(letters) else (0.0, -0.45, 0.45)
            match = _look_around(image, recogniser, way, letters, levels)
        match = match or covered_by(way, site.free)
    pull = None
    if match and letters and proof.doubt < AGREES:
        towards = (match.margins[::2] - match.margins[1::2]) / 2
        if np.hypot(*towards / (min(way.aspect, 3) ** 0.5, 1)) > _CENTRED * way.height:
            pull = proofreader_of(recogniser).pull(image, way, site.text, towards)
    found = _found(match) if match else None
    facts = way.length, way.height, proof, found, site.seen, strokes, site.rows, pull
    return LabelEvidence(site.row, site.text, *facts), match


def _found(match: Match) -> Found:
    """What is kept of a match once its photo is let go."""
    place = match.margins, match.height, _band_of(match).edge
    return Found(_text_of(match), match.edits, match.whole, *place, len(match.parts), match.spelled)


def _look_around(
    image: Image, recogniser: Recogniser, way: Ribbon, letters: str, levels: Sequence[float]
) -> Match | None:
    rows = words_around(recogniser, image, way, levels)
    near = (match for words in rows for match in matches(way, letters, words))
    sure = (match for match in near if len(letters) > 2 or match.whole)
    return min(sure, key=lambda match: match.edits - match.parts[0].score, default=None)


def _stray(match: Match) -> float:
    return float(abs(match.margins).max())


def _text_of(match: Match) -> str:
    return " ".join(part.text for part in match.parts)


def _band_of(match: Match) -> Ribbon:
    return joined([part.ribbon for part in match.parts])


def _strokes(image: Image, way: Ribbon) -> float:
    """The share of places along an outline where the colour changes sharply in its middle rows."""
    width = int(np.clip(round(16 * way.aspect), 8, 1024))
    strip = way.strip(image, (16, width)).astype(np.float32)[3:-3]
    change = np.sort(abs(strip[:, 2:] - strip[:, :-2]).max(2), 0)[-4:].mean(0)
    cells = np.array_split(change, max(len(change) // 8, 1))
    return float(np.mean([np.clip((cell.max() - 8) / 32, 0, 1) for cell in cells]))
