"""What a format cannot hold of the samples that it is given."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from mt_labels.alphabet import ALPHABET
from mt_labels.classes import is_plain, means_ignore
from mt_labels.formats.codecs.rules import portable
from mt_labels.formats.record import IGNORE_TEXT
from mt_labels.formats.registry import FORMATS
from mt_labels.sample import Sample

_LETTERS = frozenset(ALPHABET)
_CANNOT_HOLD = {
    "texts": "transcriptions: {} are left out",
    "ignored": "ignored regions: {} are set aside, so its tools take them for background",
    "ignored texts": "the text of an ignored region: {} lose theirs",
    "line breaks": "line breaks: {} texts have spaces instead",
    "scores": "scores: {} are left out",
    "characters": "character labels: {} are left out; coco holds them",
    "classes": "classes: {} instances lose theirs",
    "attributes": "attributes, ids and shape types: {} instances lose theirs",
    "model-labelled": "the model-labelled mark: {} instances lose it",
}
_OTHER = {
    "marks": "{count} texts are {name}'s own ignore mark, and will be read as ignored",
    "outside": "{count} characters are outside the 62 categories; they are kept under "
    '"other_characters", which other tools do not read',
    "frames": "{count} photos were not found; if one has an EXIF rotation, its labels are not "
    "turned as {name} expects. Name their folder with --images",
    "sizes": "{count} photos have no known size, which other readers of {name} expect",
}


def losses(samples: Sequence[Sample], name: str) -> Iterator[str]:
    """One note for each kind of thing that is lost or changed in the format ``name``."""
    format = FORMATS[name]
    assert format.writer
    holds = format.writer.holds
    marks = (IGNORE_TEXT, "*") if name in ("paddleocr", "ppocrlabel") else (IGNORE_TEXT,)
    counts = _count_texts(samples, marks, held="texts" in holds)
    for sample in samples:
        if "classes" not in holds and any(sample.classes):
            counts["classes"] += sum(not (is_plain(n) or means_ignore(n)) for n in sample.classes)
        if "attributes" not in holds and any(sample.attributes):
            counts["attributes"] += sum(bool(portable(each)) for each in sample.attributes)
        # Whatever has a score is read back as a model's.
        if "model-labelled" not in holds and (sample.scores is None or "scores" not in holds):
            counts["model-labelled"] += int(np.count_nonzero(sample.model_labelled))
        if sample.scores is not None:
            counts["scores"] += len(sample.scores)
        if sample.characters:
            counts["characters"] += len(sample.characters)
            if "characters" in holds:
                counts["outside"] += sum(t not in _LETTERS for t in sample.characters.texts)
    unseen = (sample for sample in samples if not (sample.image_path or sample.orientation))
    counts["frames"] = sum(sample.upright != format.upright for sample in unseen)
    counts["sizes"] = format.writer.wants_size * sum(sample.size is None for sample in samples)
    for what, note in _CANNOT_HOLD.items():
        if counts[what] and what not in holds:
            yield f"{name} cannot hold {note.format(f'{counts[what]:,}')}"
    for what, note in _OTHER.items():
        if counts[what]:
            yield note.format(count=f"{counts[what]:,}", name=name)


def _count_texts(samples: Sequence[Sample], marks: Sequence[str], *, held: bool) -> Counter[str]:
    texts = [text for sample in samples for text in sample.texts]
    ignore = np.concatenate([np.zeros(0, bool), *(sample.ignore for sample in samples)])
    cared = list(filter(None, compress(texts, (~ignore).tolist())))
    masked = sum(t not in ("", IGNORE_TEXT, "#", "*") for t in compress(texts, ignore.tolist()))
    counts = Counter({"ignored": int(ignore.sum()), "texts": len(cared) + masked})
    if held:
        counts["ignored texts"] = masked
        counts["line breaks"] = sum("\n" in text or "\r" in text for text in cared)
        counts["marks"] = sum(text.strip() in marks for text in cared)
    return counts
