"""One photo's instances as lines of coordinates."""

import re
from collections.abc import Iterator, Sequence

from mt_labels.formats.codecs.json_text import flat, text_or_mark
from mt_labels.formats.writer import WholeSet, Writer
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


WRITER = Writer("{prefix}_{name}.txt", dump, frozenset({"texts", "ignored", "scores"}))
