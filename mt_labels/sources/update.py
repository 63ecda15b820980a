"""Corrections laid over a set."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from mt_labels.classes import is_plain
from mt_labels.dataset import Dataset, joined_attributes
from mt_labels.errors import InputError
from mt_labels.formats.codecs.rules import SAVED_AS
from mt_labels.frames import onto, spell_size, with_header
from mt_labels.matching import Matches, match_instances, same_text
from mt_labels.pairing import NameIndex
from mt_labels.phrases import counted, some
from mt_labels.sample import Attributes, Characters, Sample

from .same_photo import PhotoFinder, still_unlabelled


def updated(data: Dataset, fixes: Dataset) -> Dataset:
    """The set with the labels of ``fixes`` on the photos that both have.

    A photo that the set has but could not read labels for, or has none for, gains them.
    """
    samples, finder = list(data), PhotoFinder(data)
    broken = NameIndex([p.photo or "" for p in data.problems], [p.split for p in data.problems])
    blank = NameIndex([Path(path).name for path in data.unlabelled], [None] * len(data.unlabelled))
    replaced: dict[int, Sample] = {}
    mended: set[int] = set()
    foreign = []
    for fix in fixes:
        if rows := finder.find(fix):
            for row in rows:
                if (earlier := replaced.setdefault(row, fix)) is not fix:
                    raise InputError(
                        f"{earlier.full_name} and {fix.full_name} both update {data[row].name}; "
                        "keep one"
                    )
                samples[row] = _laid_over(data[row], fix)
        elif rows := broken.find_near(fix.name, fix.split):
            mended.update(rows)
            samples.append(replace(fix, split=data.problems[rows[0]].split))
        elif len(rows := blank.find(fix.name)) == 1 or (rows and fix.image_path):
            samples.append(_first_labels(fix, [Path(data.unlabelled[row]) for row in rows], data))
        else:
            foreign.append(fix.full_name)
    if len(fixes) == len(foreign) and not fixes.problems:
        has = f"its photos are {some(foreign)}" if foreign else "it has no finished photo"
        raise InputError(f"--update names no photo of the source: {has}")
    notes = [f"--update replaced the labels of {counted(len(replaced), 'photo')}"]
    if gained := len(samples) - len(data):
        notes.append(f"--update gave labels to {counted(gained, 'photo')} that had no usable ones")
    if foreign:
        notes.append(
            f"--update has {counted(len(foreign), 'photo')} that the source lacks, left out "
            f"({some(foreign)}); give such photos as a source of their own"
        )
    return replace(
        data,
        samples=samples,
        problems=[
            *(p for row, p in enumerate(data.problems) if row not in mended),
            *fixes.problems,
        ],
        unlabelled=still_unlabelled(data.unlabelled, samples),
        notes=[
            *data.notes,
            *(f"--update: {note}" for note in fixes.notes if not note.startswith("split ")),
            *notes,
        ],
        attributes=joined_attributes([data.attributes, fixes.attributes]),
        classes_chosen=data.classes_chosen and _classes(samples) <= _classes(data),
    )


def _classes(samples: Sequence[Sample]) -> set[str]:
    return {name for sample in samples for name in sample.classes if not is_plain(name)}


def _first_labels(fix: Sample, photos: Sequence[Path], data: Dataset) -> Sample:
    """A fix for an unlabelled photo, which joins the split of the photos beside it."""
    places = [photo.absolute() for photo in photos]
    same = (p for p in places if PhotoFinder([Sample(fix.name, [], image_path=p)]).find(fix))
    photo = next(same, None)
    if photo is None or not photo.is_file():
        return fix
    beside = (
        s
        for s in data
        if isinstance(s.image_path, Path) and s.image_path.parent == photo.resolve().parent
    )
    split = next((sample.split for sample in beside), fix.split)
    return with_header(
        replace(fix, name=photo.stem, image_path=photo, split=split, orientation=None)
    )


def _laid_over(old: Sample, fix: Sample) -> Sample:
    """The fix's instances on the old photo, with what the tool could not carry put back."""
    if fix.size and old.size and not _same_shape(fix.size, old.size):
        raise InputError(
            f"--update has labels for {old.name} at {spell_size(fix.size)}, but that photo is "
            f"{spell_size(old.size)}; they are another photo's"
        )
    fix = onto(fix, old)
    matches = match_instances(old, fix)
    polygons, texts, marks = list(fix.polygons), list(fix.texts), list(fix.marks)
    classes, attributes = list(fix.classes), list(fix.attributes)
    classless = not any(fix.classes)
    usual = next(filter(is_plain, old.classes), None)
    classes = [usual if usual is not None and is_plain(name) else name for name in classes]
    for before, after, moved in matches:
        if not moved:
            polygons[after] = old.polygons[before]
        if old.ignore[before] and fix.ignore[after] and same_text(old, before, fix, after):
            texts[after], marks[after] = old.texts[before], old.marks[before]
        if classless:
            classes[after] = old.classes[before]
        attributes[after] = _merged(old.attributes[before], fix.attributes[after], moved)
    return replace(
        old,
        polygons=polygons,
        texts=texts,
        ignore=fix.ignore,
        marks=marks,
        classes=classes,
        attributes=attributes,
        model_labelled=fix.model_labelled,
        scores=fix.scores,
        characters=fix.characters or _characters_left(old, fix, matches),
        label_path=fix.label_path,
        lines=fix.lines,
        size=old.size or fix.size,
    )


def _same_shape(one: tuple[int, int], other: tuple[int, int]) -> bool:
    """Whether one size is the other, resized or turned."""
    (short, long), (other_short, other_long) = sorted(one), sorted(other)
    return abs(short * other_long - long * other_short) <= max(long, other_long)


def _merged(old: Attributes, new: Attributes, moved: bool) -> Attributes:
    """What the fix says wins, but the instance stays the one that its source knows."""
    own = ("id", SAVED_AS) if moved else ("id", SAVED_AS, "shape_type")
    return {key: value for key, value in {**old, **new}.items() if key not in own} | {
        key: old[key] for key in own if key in old
    }


def _characters_left(old: Sample, fix: Sample, matches: Matches) -> Characters | None:
    """The characters of the words that kept their outline and their text."""
    if old.characters is None:
        return None
    new_rows = np.full(len(old.polygons), -1)
    for before, after, moved in matches:
        if not moved and same_text(old, before, fix, after):
            new_rows[before] = after
    return old.characters.following(new_rows)
