"""How far the name of a folder can be trusted to give its split."""

from collections import defaultdict
from collections.abc import Iterable

from mt_labels.names import LABEL_SUFFIXES, odd_words, split_named


def guessed_splits(names: Iterable[str]) -> list[str]:
    """Those of the names that gave a split and may be ordinary ones.

    A name is trusted if it says little but its split, or has a twin for another split.

    >>> guessed_splits(["blood_test", "ch4_test_images", "menus_train", "menus_val"])
    ['blood_test']
    """
    folders = [name for name in names if not name.lower().endswith((*LABEL_SUFFIXES, ".zip"))]
    splits = defaultdict(set)
    for name in folders:
        splits[odd_words(name)].add(split_named(name))
    return sorted(
        {name for name in folders if odd_words(name) and len(splits[odd_words(name)]) < 2}
    )
