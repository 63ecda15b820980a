"""Which photos of some caches train and which validate. None that trains is a copy of another."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mt_labels.arrays import Array, Flags
from mt_labels.cache import Cache
from mt_labels.copies import Print, families
from mt_labels.errors import InputError
from mt_labels.names import split_named
from mt_labels.phrases import counted, some
from mt_labels.splits import hold_out, with_copies

Photo = tuple[Cache, int]
_MOST_HELD_OUT = 500


@dataclass(frozen=True)
class Sides:
    train: list[Photo]
    val: list[Photo]
    notes: list[str]


def choose_sides(caches: Sequence[Cache], share: float) -> Sides:
    """A cache's own val split validates; from any other cache about ``share`` is held out.

    The choice goes by name and not by the run's seed, so that a fine-tuned model is not validated
    on what it has seen. Every split but train is kept from training, even where a cache is given
    with only some of its photos.
    """
    photos = [(cache, row) for cache in caches for row in range(len(cache))]
    roles = np.array([_role(cache.splits[row]) for cache, row in photos])
    for cache in caches:
        if not {"train", "val"} & set(map(_role, cache.splits)):
            raise InputError(f"{cache.path} holds only test photos, which are never trained on")
    rests = [cache.rest() for cache in caches]
    unseen = [
        rest.select([r for r, s in enumerate(rest.splits) if _role(s) != "train"]) for rest in rests
    ]
    if not share and (roles == "train").all() and not any(unseen):
        return Sides(photos, [], [])

    by_cache = [cache.prints() for cache in caches]
    prints = [each for own in by_cache for each in own]
    reserved = [each for cache in unseen for each in cache.prints()]
    given = np.append(roles != "train", np.ones(len(reserved), bool))
    copied = (with_copies(prints + reserved, given) & ~given)[: len(photos)]
    roles[copied] = "copy"
    ends = np.cumsum([len(cache) for cache in caches])[:-1]
    drawn = np.concatenate(
        [_draw(*pair, share) for pair in zip(by_cache, np.split(roles, ends), strict=True)]
    )
    if drawn.any():
        free = np.flatnonzero(roles == "train")
        roles[free[with_copies([prints[row] for row in free], drawn[free])]] = "val"

    train, val = (
        [photos[row] for row in np.flatnonzero(roles == role)] for role in ("train", "val")
    )
    if not train:
        raise InputError(
            "every photo is in the val or test split, or a copy of one that is: there is nothing "
            "to train on"
        )
    names = [prints[row].name for row in np.flatnonzero(copied)]
    note = (
        f"{counted(len(names), 'training photo')} left out as copies of val or test photos: "
        f"{some(names)}"
    )
    return Sides(train, val, [note] if names else [])


def _role(split: str | None) -> str:
    named = "train" if split is None else split_named(split)
    return named if named in ("train", "val") else "test"


def _draw(prints: Sequence[Print], roles: Array, share: float) -> Flags:
    """The photos of one cache to hold out, unless it has a val split."""
    drawn, rows = np.zeros(len(prints), bool), np.flatnonzero(roles == "train")
    names = families([prints[row] for row in rows.tolist()]) if share and "val" not in roles else []
    if len(set(names)) > 1:
        held = hold_out(names, min(share, _MOST_HELD_OUT / len(names)), 0)
        if held.all() or not held.any():  # A small set can fall all on one side.
            held = np.equal(names, min(names))
        drawn[rows] = held
    return drawn
