"""What two texts must share to say the same: their letters and digits, however they are set."""

import unicodedata
from difflib import SequenceMatcher
from functools import lru_cache

import numpy as np

from mt_labels.arrays import Ints
from mt_labels.runtime.jit import kernel

_LOOK_ALIKE = str.maketrans("0il", "o11")


def unaccented(text: str) -> str:
    """
    >>> unaccented("Café №１")
    'Cafe No1'
    """
    parts = unicodedata.normalize("NFKD", text)
    return unicodedata.normalize("NFC", "".join(c for c in parts if not unicodedata.combining(c)))


@lru_cache(maxsize=1 << 15)
def _bare(character: str) -> str:
    return "".join(filter(str.isalnum, unaccented(character).casefold())) * character.isalnum()


def bare(text: str) -> str:
    """The letters and digits, with no case and no accents.

    >>> bare("Joe's Café!")
    'joescafe'
    """
    return "".join(map(_bare, unicodedata.normalize("NFC", text)))


def shapes(text: str) -> str:
    """`bare`, with one sign for those that many typefaces draw alike.

    >>> shapes("Oil") == shapes("011")
    True
    """
    return bare(text).translate(_LOOK_ALIKE)


def differences(text: str, reading: str) -> list[tuple[slice, slice]]:
    """The spans in which two strings differ, in the one and in the other."""
    steps = SequenceMatcher(None, text, reading, autojunk=False).get_opcodes()
    return [(slice(i, j), slice(k, m)) for step, i, j, k, m in steps if step != "equal"]


def changes(text: str, reading: str) -> list[tuple[str, str]]:
    """
    >>> changes("Mexocan", "MEXICAN!")
    [('o', '1')]
    """
    a, b = shapes(text), shapes(reading)
    return [(a[own], b[other]) for own, other in differences(a, b)]


def sources_of(text: str) -> list[int]:
    """Where in a text each sign of its `shapes` comes from."""
    return [at for at, character in enumerate(text) for _ in _bare(character)]


def script_of(text: str) -> str:
    """That of its first letter, by Unicode's name for it; empty for a number.

    >>> script_of("2 ways"), script_of("山亭"), script_of("12")
    ('LATIN', 'CJK', '')
    """
    first = next(filter(str.isalpha, bare(text)), "")
    return first and unicodedata.name(first, "?").split()[0]


def stretches(text: str, row: str) -> tuple[Ints, Ints]:
    """For each end in ``row``, the edits and the start of the stretch that is most like ``text``.

    >>> edits, starts = stretches("cat", "a cut")
    >>> int(edits[5]), int(starts[5])
    (1, 2)
    """
    return _sellers(*(np.array(list(map(ord, each)), np.int64) for each in (text, row)))


@kernel
def _sellers(text: Ints, row: Ints) -> tuple[Ints, Ints]:
    edits, starts = np.zeros(len(row) + 1, np.int64), np.arange(len(row) + 1)
    for i in range(len(text)):
        corner, corner_start = edits[0], starts[0]
        edits[0] = i + 1
        for j in range(1, len(row) + 1):
            best, start = corner + (text[i] != row[j - 1]), corner_start
            corner, corner_start = edits[j], starts[j]
            if corner + 1 < best:
                best, start = corner + 1, corner_start
            if edits[j - 1] + 1 < best:
                best, start = edits[j - 1] + 1, starts[j - 1]
            edits[j], starts[j] = best, start
    return edits, starts
