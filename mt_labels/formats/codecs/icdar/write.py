"""One photo's instances as lines of coordinates."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from mt_labels.formats.codecs.json_text import flat, text_or_mark
from mt_labels.formats.codecs.outlines import clockwise_quads, quads, with_polygons
from mt_labels.formats.writer import Arrangement, Changes, Page, WholeSet, Writer
from mt_labels.phrases import counted
from mt_labels.sample import Sample

from .layout import CTW_PREFIX, SCRIPT

_BREAKS = re.compile(r"[\r\n]+")


def dump(samples: Sequence[Sample], photos: Sequence[str], whole: WholeSet) -> Iterator[str]:
    (sample,) = samples
    for i, polygon in enumerate(sample.polygons):
        text = _BREAKS.sub(" ", text_or_mark(sample, i))
        fields = list(map(str, flat(polygon))) or ["0", "0"]
        if sample.scores is not None:
            fields.append(f"{sample.scores[i]:.6f}")
        if text or sample.scores is None:
            fields.append(_quoted(text, quad=len(polygon) == 4 and sample.scores is None))
        yield ",".join(fields) + "\n"


def _quoted(text: str, *, quad: bool) -> str:
    """The text, in quotes where a reader could take it for something else."""
    if text.isalpha() and not text.lower().startswith(("nan", "inf")):
        return text
    numeric = re.match(r"[-+.\d]|(?:nan|inf|infinity)$", text, re.I)
    if text == text.strip().strip("\ufeff\x1a") and not (
        text.startswith(('"', CTW_PREFIX))
        or text.endswith((",", ";"))
        or SCRIPT.match(text)
        or re.search(r",\s*[-+.\d]|^(?:nan|inf)", text, re.I if "," in text else 0)
        or (numeric and ("," in text or not quad))
    ):
        return text
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _about_scripts(pages: Sequence[Page], whole: WholeSet) -> Arrangement:
    polygons = [polygon for sample in whole.samples for polygon in sample.polygons]
    if others := sum(len(polygon) != 4 for polygon in polygons):
        why = f"only quads, and this set has {counted(others, 'other outline')}"
    elif polygons and (np.concatenate(polygons) % 1).any():
        why = "only whole pixels, which --decimals 0 gives"
    else:
        return Arrangement(pages)
    advice = f"the Robust Reading (RRC) scripts take {why}; --to rrc writes a submission for them"
    return Arrangement(pages, advice=[advice])


def _dump_submission(
    samples: Sequence[Sample], photos: Sequence[str], whole: WholeSet
) -> Iterator[str]:
    (sample,) = samples
    yield "".join(",".join(map(str, flat(quad))) + "\n" for quad in sample.polygons)


def _fit_submission(sample: Sample, decimals: int, changes: Changes) -> Sample:
    """Rounding can cross or reverse a thin quad, so it comes first."""
    sample = sample.select(~sample.ignore) if sample.ignore.any() else sample
    whole_pixels = with_polygons(sample, [p.round() if len(p) == 4 else p for p in sample.polygons])
    return clockwise_quads(quads(whole_pixels, 0, changes), 0, changes)


def _about_submitting(pages: Sequence[Page], whole: WholeSet) -> Arrangement:
    advice = "to submit, zip the res_*.txt files alone: the scripts reject a folder or another file"
    return Arrangement(pages, advice=[advice])


WRITER = Writer(
    "{prefix}_{name}.txt",
    dump,
    frozenset({"texts", "ignored", "scores"}),
    fit=clockwise_quads,
    arrange=_about_scripts,
    exif="disputed",
)
SUBMISSION = Writer(
    "res_{name}.txt",
    _dump_submission,
    frozenset(),
    fit=_fit_submission,
    arrange=_about_submitting,
    photos="never",
)
