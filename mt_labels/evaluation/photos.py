"""Which detections belong to which labelled photo, and both in one frame."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from mt_labels.errors import InputError
from mt_labels.frames import onto, reframe, spell_size
from mt_labels.pairing import NameIndex
from mt_labels.phrases import some
from mt_labels.sample import Sample

_NOTHING = Sample("", [])


@dataclass(frozen=True, eq=False)
class Pairing:
    truth: Sequence[Sample]
    """The photos that are scored."""
    found: Sequence[Sample]
    """The detections of each, empty where it has no record."""
    missing: Sequence[str]
    unpaired: Sequence[str]
    notes: Sequence[str]


def pair_photos(truth: Sequence[Sample], detections: Sequence[Sample]) -> Pairing:
    """Pair by split and name, whatever the prefix. Splits with no detections are left out."""
    if not truth:
        raise InputError("the truth holds no photos")
    index = NameIndex.of(truth)
    choices = [index.find(found.name, found.split) for found in detections]
    if detections and not any(choices):
        raise InputError(
            "no detection is named like a labelled photo: the detections are for "
            f"{some([s.full_name for s in detections], 3)}, and the labels for "
            f"{some([s.full_name for s in truth], 3)}. "
            "Rename the files, or name the split with --split"
        )
    splits = _scored_splits(truth, [rows for rows in choices if rows])
    records: dict[int, Sample] = {}
    unpaired = []
    for found, rows in zip(detections, choices, strict=True):
        rows = [row for row in rows if truth[row].split in splits]
        if not rows:
            unpaired.append(found.full_name if len(splits) > 1 else found.name)
        elif len(rows) > 1:
            names = some([truth[row].full_name for row in rows])
            raise InputError(f"the detections {found.name} fit several photos: {names}")
        elif rows[0] in records:
            both = " and ".join(s.label_path or s.full_name for s in (records[rows[0]], found))
            raise InputError(
                f"{both} both hold detections for {truth[rows[0]].name}; "
                "keep one, or choose a split with --split"
            )
        else:
            records[rows[0]] = found
    scored = [row for row, sample in enumerate(truth) if sample.split in splits]
    notes = [
        f"split {split} has no detections and is not scored"
        for split in dict.fromkeys(sample.split for sample in truth)
        if split not in splits
    ]
    framed = [_in_frame(records[r], truth[r], notes) if r in records else _NOTHING for r in scored]
    missing = [truth[row].full_name for row in scored if row not in records]
    return Pairing([truth[row] for row in scored], framed, missing, unpaired, notes)


def _scored_splits(truth: Sequence[Sample], choices: list[list[int]]) -> set[str | None]:
    sizes = Counter(sample.split for sample in truth)
    if len(sizes) == 1:
        return set(sizes)
    options = [{truth[row].split for row in rows} for rows in choices]
    held = Counter(split for splits in options for split in splits)
    whole = {split for split in held if held[split] == len(options)}
    # With clashing names, the one split that holds them all must also be fully covered: a few
    # stray files could otherwise turn test detections into a poor result on train.
    clash = any(len(splits) > 1 for splits in options)
    if len(whole) == 1 and not (clash and any(held[split] < sizes[split] for split in whole)):
        return whole
    if held and not clash and all(2 * held[split] >= sizes[split] for split in held):
        return set(held)
    fits = ", ".join(f"{held[s]:,} of the {size:,} photos of {s}" for s, size in sizes.items())
    raise InputError(f"the detections' names fit {fits}; say which to score with --split")


def _in_frame(found: Sample, truth: Sample, notes: list[str]) -> Sample:
    """The detections on the same EXIF side, and at the same size, as the labels."""
    found = reframe(found, truth.upright, truth)
    if found.size and truth.size and found.size != truth.size:
        sizes = f"detections are for {spell_size(found.size)}, labels for {spell_size(truth.size)}"
        notes.append(f"{truth.name}: {sizes}; the detections are scaled to fit")
    try:
        return onto(found, truth)
    except InputError as error:
        raise InputError(f"{error}, and the detections' frame with --upright or --stored") from None
