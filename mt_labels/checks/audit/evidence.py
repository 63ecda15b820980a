"""What one photo shows at each of its labels and between them. Nothing is judged here."""

from collections.abc import Sequence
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
from mt_labels.parts import are_parts
from mt_labels.sample import Sample

from .letters import shapes
from .locate import Match, covered_by, matches, reach_of
from .proofread import AGREES, Proof, proofreader_of
from .unlabelled import Sightings, sightings_of
from .words import Word, joined, words_around, words_of

_SNUG = 0.3
"""An outline whose edges are all within so many heights of a word's needs no second reading."""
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
    """Lines of text that lie in it."""


@dataclass(frozen=True, eq=False)
class Evidence:
    labels: Sequence[LabelEvidence]
    sightings: Sightings
    foreign: Sequence[int]
    """The labels with letters that the recogniser lacks."""
    size: tuple[int, int]


def gather(image: Image, sample: Sample, ocr: Ocr, detector: Detector | None) -> Evidence:
    """``detector`` is the user's own, whose words are added to those of ``ocr``."""
    words, own = _words(image, ocr, detector)
    reader, parts = proofreader_of(ocr.recogniser), are_parts(sample)
    texts = ["" if part else text for text, part in zip(sample.texts, parts, strict=True)]
    cared = np.flatnonzero(~sample.ignore).tolist()
    foreign = [row for row in cared if not reader.knows(sample.texts[row])]
    outlines = repair_polygons(sample.polygons)[0]
    edges = repair_polygons([word.ribbon.edge for word in words])[0]
    pairs = overlaps(outlines, edges)
    seen = np.bincount(pairs.first, pairs.first_share, len(outlines)).clip(max=1)
    tree = shapely.STRtree([shapely.multipoints(word.ribbon.edge) for word in words])
    ways, candidates = {}, []
    for row in sorted({*cared} - {*foreign}):
        if len(texts[row]) <= _LONGEST and (possible := _ways(sample, row, texts[row], image)):
            own_pairs = pairs.select(pairs.first == row)
            ways[row] = _as_read(possible, [words[at] for at in own_pairs.second], own_pairs.areas)
            way, letters = ways[row][0], shapes(texts[row])
            near = [words[at] for at in sorted(tree.query(shapely.multipoints(reach_of(way))))]
            found = matches(way, letters, near) if letters else [covered_by(way, near)]
            candidates += [(match.cost + (not letters), row, match) for match in found if match]
    located = _share_out(candidates)
    labels = []
    for row, possible in ways.items():
        inside = [words[at] for at in pairs.second[(pairs.first == row) & (pairs.second_share > 0.7)]]
        label, match = _examine(image, ocr, row, texts[row], possible, located.get(row), seen[row], inside)
        labels.append(label)
        if match:
            located[row] = match
    claimed = [joined([p.ribbon for p in match.parts]).edge for match in located.values()]
    sightings = sightings_of(words, own, outlines, sample.ignore, claimed)
    return Evidence(labels, sightings, foreign, (image.shape[0], image.shape[1]))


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


def _ways(sample: Sample, row: int, text: str, image: Image) -> list[Ribbon]:
    """None for a broken outline or one off the photo, which are `check`'s to report."""
    polygon, corner = sample.polygons[row], np.array(image.shape[1::-1])
    ways = ways_to_read(polygon, text)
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


def _share_out(candidates: Sequence[tuple[float, int, Match]]) -> dict[int, Match]:
    """Each label's best match, of those whose letters no other label has a better right to."""
    located: dict[int, Match] = {}
    taken: set[tuple[Word, int]] = set()
    for _, row, match in sorted(candidates, key=lambda each: each[:2]):
        if row not in located and 2 * len(taken.intersection(match.letters)) < len(match.letters):
            located[row] = match
            taken.update(match.letters)
    return located


def _examine(
    image: Image,
    ocr: Ocr,
    row: int,
    text: str,
    ways: Sequence[Ribbon],
    match: Match | None,
    seen: float,
    inside: Sequence[Word],
) -> tuple[LabelEvidence, Match | None]:
    way, letters, strokes = ways[0], shapes(text), 1.0
    if match and match.whole and not match.edits and abs(match.margins).max() < _SNUG * way.height:
        score = min(part.score for part in match.parts)
        proof = Proof(" ".join(part.text for part in match.parts), score, score, 0.0, True)
    else:
        best, proof = proofreader_of(ocr.recogniser).check(image, ways, text)
        if best is not way and letters and proof.doubt < AGREES:
            way, match = best, None
        strokes = _strokes(image, way)
        if not match and len(letters) > 1 and proof.doubt > 2 * AGREES and strokes > 0:
            rows = words_around(ocr.recogniser, image, way)
            near = (each for words in rows for each in matches(way, letters, words))
            match = min(near, key=lambda m: m.edits - m.parts[0].score, default=None)
    found = match and Found(
        " ".join(part.text for part in match.parts),
        match.edits,
        match.whole,
        match.margins,
        match.height,
        joined([part.ribbon for part in match.parts]).edge,
        len(match.parts),
    )
    facts = way.length, way.height, proof, found, float(seen), strokes, _rows_of(way, inside)
    return LabelEvidence(row, text, *facts), match


def _rows_of(way: Ribbon, words: Sequence[Word]) -> int:
    from .locate import in_frame

    levels = sorted(
        (in_frame(way, word.ribbon.middle.mean(0))[1], word.ribbon.height)
        for word in words
        if word.text
    )
    return bool(levels) + sum(b[0] - a[0] > 0.7 * max(a[1], b[1]) for a, b in zip(levels, levels[1:]))


def _strokes(image: Image, way: Ribbon) -> float:
    """The share of places along an outline where the colour changes sharply in its middle rows."""
    width = int(np.clip(round(16 * way.aspect), 8, 1024))
    strip = way.strip(image, (16, width)).astype(np.float32)[3:-3]
    change = np.sort(abs(strip[:, 2:] - strip[:, :-2]).max(2), 0)[-4:].mean(0)
    cells = np.array_split(change, max(len(change) // 8, 1))
    return float(np.mean([np.clip((cell.max() - 8) / 32, 0, 1) for cell in cells]))
