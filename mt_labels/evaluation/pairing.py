"""Which detections belong to which labelled photo, and both in one frame."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..errors import InputError
from ..formats import pairing_key, reframe
from ..images import rescale
from ..sample import Sample


@dataclass(frozen=True, eq=False)
class Pairing:
    truth: Sequence[Sample]
    """The photos that are scored."""
    found: Sequence[Sample]
    """The detections of each, empty where it has no record."""
    missing: Sequence[str]
    unpaired: Sequence[str]
    notes: Sequence[str]


def full_name(sample: Sample) -> str:
    return f"{sample.split}/{sample.name}" if sample.split else sample.name


def some(names: Sequence[str], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")


def pair_photos(truth: Sequence[Sample], detections: Sequence[Sample]) -> Pairing:
    """Pair by split and name, whatever the prefix. Splits with no detections are left out."""
    if not truth:
        raise InputError("the truth holds no photos")
    choices = _choices(truth, detections)
    if detections and not any(choices):
        raise InputError(
            "no detection is named like a labelled photo: the detections are for "
            f"{some([full_name(s) for s in detections], 3)}, and the labels for "
            f"{some([full_name(s) for s in truth], 3)}. "
            "Rename the files, or name the split with --split"
        )
    splits = _scored_splits(truth, [rows for rows in choices if rows])
    records: dict[int, Sample] = {}
    unpaired = []
    for found, rows in zip(detections, choices, strict=True):
        rows = [row for row in rows if truth[row].split in splits]
        if not rows:
            unpaired.append(full_name(found) if len(splits) > 1 else found.name)
        elif len(rows) > 1:
            names = some([full_name(truth[row]) for row in rows])
            raise InputError(f"the detections {found.name} fit several photos: {names}")
        elif rows[0] in records:
            both = " and ".join(s.label_path or full_name(s) for s in (records[rows[0]], found))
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
    framed = [
        _in_frame(records[row], truth[row], notes) if row in records else Sample("", [])
        for row in scored
    ]
    missing = [full_name(truth[row]) for row in scored if row not in records]
    return Pairing([truth[row] for row in scored], framed, missing, unpaired, notes)


def _choices(truth: Sequence[Sample], detections: Sequence[Sample]) -> list[list[int]]:
    """For each record of detections, the labelled photos that it could be for."""
    by_key, by_stem = defaultdict(list), defaultdict(list)
    for row, sample in enumerate(truth):
        by_key[pairing_key(sample.name)].append(row)
        if "/" in sample.name:
            by_stem[pairing_key(sample.name.rpartition("/")[2])].append(row)
    choices = []
    for found in detections:
        key = pairing_key(found.name)
        rows = by_key.get(key) or by_stem.get(key, [])
        if found.split:
            rows = [row for row in rows if truth[row].split in (found.split, None)]
        # Of 01 and 1 in one split, the same spelling wins; it says nothing about which split.
        exact = {truth[row].split: row for row in rows if truth[row].name == found.name}
        choices.append([row for row in rows if exact.get(truth[row].split, row) == row])
    return choices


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
    if found.upright != truth.upright:
        found = reframe(found, truth.upright, truth.image_path)
    if found.size is None or truth.size is None or found.size == truth.size:
        return found
    (height, width), (true_height, true_width) = found.size, truth.size
    sizes = f"detections are for {width} x {height}, labels for {true_width} x {true_height}"
    if found.size == truth.size[::-1]:
        raise InputError(
            f"{truth.name}: {sizes}; one side follows the photo's EXIF turn. "
            "Name the photos with --images, and the detections' frame with --upright or --stored"
        )
    notes.append(f"{truth.name}: {sizes}; the detections are scaled to fit")
    return replace(found, polygons=rescale(found.polygons, found.size, truth.size), size=truth.size)
