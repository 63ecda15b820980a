"""Splits that the user names, and the question that is asked where names leave them open."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import PurePath
from shlex import quote

from mt_labels.dataset import Dataset
from mt_labels.errors import InputError
from mt_labels.io.files import shown
from mt_labels.names import names_labels, names_photos, odd_words, split_named
from mt_labels.phrases import counted, some
from mt_labels.sample import Sample

_UNSPLIT = "*"
_NO_SPLIT = "none"
_SPLITS = ("train", "val", "test")


def assign_splits(data: Dataset, split_of: Mapping[str, str]) -> Dataset:
    """Each photo gets the split of the innermost named part of its own or its labels' path."""
    wanted = {_parts(name): _split(name, split) for name, split in split_of.items()}
    moved: Counter[tuple[str, ...]] = Counter()
    samples = []
    for sample in data:
        if name := _innermost(sample, wanted):
            moved[name] += 1
        samples.append(replace(sample, split=wanted[name]) if name else sample)
    if unused := ["/".join(name) for name in wanted if not moved[name] and name != (_UNSPLIT,)]:
        raise InputError(f"--split-of names {some(unused)}, where the source has no photo")
    settled = {part for name in wanted for part in name}
    notes = [
        f"split {wanted[name] or _NO_SPLIT}: {counted(count, 'photo')} of {'/'.join(name)}, by "
        "--split-of"
        for name, count in moved.items()
    ]
    kept = [
        note for note in data.notes if not note.endswith(tuple(f"the name {n}" for n in settled))
    ]
    guessed = [name for name in data.guessed_splits if name not in settled]
    return replace(
        data, samples=_named_apart(samples, data), notes=kept + notes, guessed_splits=guessed
    )


def split_doubt(data: Dataset) -> str | None:
    """Why it is unclear which photos may be trained on; None if it is clear."""
    if data.format == "synthtext" and not data.guessed_splits:
        return None
    splits = {sample.split for sample in data}
    unsplit = Counter(_home(sample) for sample in data if sample.split is None and len(splits) > 1)
    guessed = [name for name in data.guessed_splits if split_named(name) in splits]
    # Where all is for training, a wrong guess changes nothing.
    guessed = [name for name in guessed if splits != {"train"}]
    reasons = []
    if guessed:
        taken = some((f"{name} as {split_named(name)}" for name in guessed), 10)
        reasons.append(f"one word of an ordinary name would make {taken}")
    if unsplit:
        homes = some((f"{name} ({count:,})" for name, count in unsplit.items()), 10)
        named = ", ".join(sorted(filter(None, splits)))
        reasons.append(f"the photos of {homes} are in no split, and others are in {named}")
    if not reasons:
        return None
    options = " ".join(f"--split-of {quote(name)}=SPLIT" for name in [*guessed, *unsplit][:4])
    return (
        f"{'; '.join(reasons)}. Say which split each is, with {options}, where SPLIT is "
        f"{', '.join(_SPLITS)} or {_NO_SPLIT}. '{_UNSPLIT}=train' stands for all photos in no split"
    )


def require_splits(data: Dataset) -> None:
    """Ask, rather than train on what may be held out."""
    if question := split_doubt(data):
        raise InputError(question)


def _parts(name: str) -> tuple[str, ...]:
    return tuple(part for part in PurePath(name.strip()).parts if part != "..") or (".",)


def _split(name: str, split: str) -> str | None:
    if name and split.strip().lower() == _NO_SPLIT:
        return None
    if not name or not (found := split_named(split.strip())):
        raise InputError(
            f"--split-of takes FOLDER=SPLIT with {', '.join(_SPLITS)} or {_NO_SPLIT}, not "
            f"{name}={split}"
        )
    return found


def _innermost(sample: Sample, names: Iterable[tuple[str, ...]]) -> tuple[str, ...] | None:
    paths = [PurePath(str(path)).parts for path in (sample.label_path, sample.image_path) if path]
    places = [
        (len(parts) - end, -len(name), name)
        for name in names
        for parts in paths
        for end in range(len(name), len(parts) + 1)
        if parts[end - len(name) : end] == name
    ]
    if places:
        return min(places)[2]
    return (_UNSPLIT,) if sample.split is None and (_UNSPLIT,) in names else None


def _home(sample: Sample) -> str:
    """The innermost folder that tells the photo's place from others: not one like ``images``."""
    folders = PurePath(shown(sample.image_path or sample.label_path or "")).parts[:-1]
    own = (n for n in folders[::-1] if odd_words(n) or not (names_photos(n) or names_labels(n)))
    return next((name for name in own if name.strip("./")), folders[-1] if folders else _UNSPLIT)


def _named_apart(samples: list[Sample], before: Dataset) -> list[Sample]:
    """A name that was unique only within its old split now starts with its folder."""
    counts = Counter(sample.full_name for sample in samples)
    return [
        replace(new, name=f"{_home(old)}/{old.name}")
        if counts[new.full_name] > 1 and new.split != old.split
        else new
        for new, old in zip(samples, before, strict=True)
    ]
