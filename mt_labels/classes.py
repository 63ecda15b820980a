"""Which classes are text."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from mt_labels.dataset import Dataset
from mt_labels.errors import InputError
from mt_labels.phrases import counted, some
from mt_labels.sample import Sample

ALL = "all"
_IGNORE = re.compile(r"###|_*ignored?_*|illegible|unreadable|do_?n.?t.?care", re.I)
_PLAIN = ("", "text", "word", "words")


@lru_cache(maxsize=1024)
def means_ignore(name: str) -> bool:
    """Whether a class of this name says "leave this out"."""
    return _IGNORE.fullmatch(name.strip()) is not None


def is_plain(name: str) -> bool:
    """Whether a class says no more than no class does. Formats that need one are given these."""
    return name.lower() in _PLAIN


def doubt(dataset: Dataset) -> str | None:
    """Why it is unclear which classes are text; None if it is clear.

    A class whose instances have transcriptions is text, and so is a set's only class.
    """
    if dataset.classes_chosen or dataset.format == "synthtext":
        return None
    counts: Counter[str] = Counter()
    transcribed = set()
    for sample in dataset:
        if any(sample.classes):
            rows = zip(sample.classes, sample.texts, sample.ignore.tolist(), strict=True)
            for name, text, ignored in rows:
                if name and not ignored:
                    counts[name] += 1
                    if text.strip():
                        transcribed.add(name)
    bare = [name for name, _ in counts.most_common() if name not in transcribed]
    if len(counts) < 2 or not bare or all(map(is_plain, counts)):
        return None
    likely = [name for name in counts if name in transcribed or is_plain(name)] or bare[:1]
    listed = some((f"{name} ({count:,})" for name, count in counts.most_common()), 30)
    return (
        f"the set has the classes {listed}, and no instance of {some(bare, 30)} has a "
        f"transcription. Say which classes are text, such as --classes {_option(likely)}, "
        f"or give --classes {ALL}"
    )


def require_text(dataset: Dataset) -> None:
    """Ask, rather than teach or score what may be faces or barcodes as text."""
    if question := doubt(dataset):
        raise InputError(question)


def choose_classes(dataset: Dataset, classes: str | Iterable[str]) -> Dataset:
    """Only the instances of these classes. The others are not text, so they become background.

    Instances with no class stay, and so do those of a class such as ``illegible``.
    """
    typed = [classes] if isinstance(classes, str) else list(classes)
    if typed == [ALL]:
        return replace(dataset, classes_chosen=True)
    present = Counter(name for sample in dataset for name in sample.classes if name)
    if not present:
        return replace(dataset, notes=[*dataset.notes, "the set has no classes to choose from"])
    names = typed if all(name in present for name in typed) else ",".join(typed).split(",")
    chosen = {match for name in names for match in _named(name.strip(), present)}
    dropped = {n: count for n, count in present.items() if n not in chosen and not means_ignore(n)}
    if not dropped:
        return replace(dataset, classes_chosen=True)

    def kept(sample: Sample) -> Sample:
        rows = [name not in dropped for name in sample.classes]
        return sample if all(rows) else sample.select(rows)

    attributes = dict(dataset.attributes)
    if "categories" in attributes:
        attributes["categories"] = [c for c in attributes["categories"] if c["name"] not in dropped]
    listed = some((f"{name} ({count:,})" for name, count in dropped.items()), 10)
    note = f"{counted(sum(dropped.values()), 'instance')} left out as not text: {listed}"
    return replace(
        dataset,
        samples=list(map(kept, dataset)),
        notes=[*dataset.notes, note],
        attributes=attributes,
        classes_chosen=True,
    )


def _named(name: str, present: Iterable[str]) -> list[str]:
    known = list(present)
    found = [name] if name in known else [n for n in known if n.casefold() == name.casefold()]
    if not found:
        raise InputError(f"the set has no class {name!r}; it has {some(known, 30)}")
    return found


def _option(names: list[str]) -> str:
    listed = ",".join(names[:10])
    return f'"{listed}"' if " " in listed else listed
