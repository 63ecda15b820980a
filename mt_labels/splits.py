"""A seeded train and validation split, in which a photo and its copies stay on one side."""

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from mt_labels.arrays import Flags
from mt_labels.errors import InputError
from mt_labels.runtime.pool import map_in_threads
from mt_labels.sample import Sample

if TYPE_CHECKING:
    from mt_labels.copies import Print


def hold_out(names: Iterable[str], share: float, seed: int = 0) -> Flags:
    """Which names are held out, each with probability ``share``.

    A name's side depends only on itself and the seed, so adding or removing photos never moves
    another one across. The count is therefore near ``share``, and can be zero in a small set.
    """
    _check_share(share)
    return np.array([_draw(name, seed) < share for name in names], bool)


def hold_out_photos(photos: Sequence["Print"], share: float, seed: int = 0) -> Flags:
    """`hold_out`, with the copies of each photo that is held out."""
    from mt_labels.copies import families

    return with_copies(photos, hold_out(families(photos), share, seed))


def with_copies(photos: Sequence["Print"], held: Flags) -> Flags:
    """The flags, with every copy of a flagged photo flagged too."""
    from mt_labels.copies import families, find_copies

    rows, others, held = np.flatnonzero(held).tolist(), np.flatnonzero(~held).tolist(), held.copy()
    copies = find_copies([photos[row] for row in rows], [photos[row] for row in others])
    if copies:
        held[[others[copy.other] for copy in copies]] = True
        names = np.array(families(photos), object)
        flagged = set(names[held])
        held = np.array([name in flagged for name in names])
    return held


def check_divisible(splits: Iterable[str | None], share: float) -> None:
    """Refuse, before any photo is read, a set that ``--val-share`` cannot divide."""
    _check_share(share)
    if "val" in set(splits):
        raise InputError("the set already has a val split; leave out --val-share, or pass --split")


def divide(
    splits: Sequence[str | None], photos: Sequence["Print | str"], share: float, seed: int
) -> list[str | None]:
    """The splits, with the photos in train or in none divided into train and val.

    A photo that cannot be read is given as its name.
    """
    divided, rows = (
        list(splits),
        [row for row, split in enumerate(splits) if split in (None, "train")],
    )
    prints = {row: photo for row in rows if not isinstance(photo := photos[row], str)}
    names = {row: photo for row in rows if isinstance(photo := photos[row], str)}
    held = dict(zip(names, hold_out(names.values(), share, seed), strict=True))
    if prints:
        held |= zip(prints, hold_out_photos(list(prints.values()), share, seed), strict=True)
    for row in rows:
        divided[row] = "val" if held[row] else "train"
    for split in ("train", "val"):
        if share and split not in divided:
            raise InputError(
                f"a share of {share} with seed {seed} leaves no photo in {split}; try another "
                "--val-share or --seed. Test photos are never used, and copies stay together"
            )
    return divided


def split_validation(samples: Sequence[Sample], share: float, seed: int = 0) -> list[Sample]:
    """The samples, with those in train or in no split divided into train and val."""
    splits = [sample.split for sample in samples]
    check_divisible(splits, share)
    divided = divide(splits, list(map_in_threads(_print, samples)), share, seed)
    return [replace(sample, split=split) for sample, split in zip(samples, divided, strict=True)]


def _print(sample: Sample) -> "Print | str":
    if sample.image_path is not None and sample.split in (None, "train"):
        from mt_labels.copies import print_of_file

        with suppress(InputError):
            return print_of_file(sample.name, sample.image_path)
    return sample.name


def _check_share(share: float) -> None:
    if not 0 <= share < 1:
        raise InputError(f"the validation share must be at least 0 and under 1, not {share}")


def _draw(name: str, seed: int) -> float:
    key = f"{seed}/{name}".encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(key, digest_size=6).digest()) / 2**48
