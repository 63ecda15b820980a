"""A seeded train and validation split."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from mt_labels.arrays import Flags
from mt_labels.errors import InputError
from mt_labels.sample import Sample


def hold_out(names: Iterable[str], share: float, seed: int = 0) -> Flags:
    """Which names are held out, each with probability ``share``.

    A name's side depends only on itself and the seed, so adding or removing photos never moves
    another one across. The count is therefore near ``share``, and can be zero in a small set.
    """
    if not 0 <= share < 1:
        raise InputError(f"the validation share must be at least 0 and under 1, not {share}")
    return np.array([_draw(name, seed) < share for name in names], bool)


def split_validation(samples: Sequence[Sample], share: float, seed: int = 0) -> list[Sample]:
    """The samples, with those in train or in no split divided into train and val."""
    if any(sample.split == "val" for sample in samples):
        raise InputError("the set already has a val split; leave out --val-share, or pass --split")
    held = hold_out((sample.name for sample in samples), share, seed)
    divided = [
        replace(sample, split="val" if out else "train")
        if sample.split in (None, "train")
        else sample
        for sample, out in zip(samples, held, strict=True)
    ]
    for split in ("train", "val"):
        if share and not any(sample.split == split for sample in divided):
            raise InputError(
                f"a share of {share} with seed {seed} leaves no photo in {split}; try another "
                "--val-share or --seed. Test photos are never used"
            )
    return divided


def _draw(name: str, seed: int) -> float:
    key = f"{seed}/{name}".encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(key, digest_size=6).digest()) / 2**48
