"""TextFuseNet's categories: 1 is the word, 2 to 11 the digits, 12 to 37 A to Z, 38 to 63 a to z."""

import string
from collections.abc import Iterable

import numpy as np

from mt_labels.arrays import Ints

ALPHABET = string.digits + string.ascii_uppercase + string.ascii_lowercase
WORD_CATEGORY = 1
_FIRST_LETTER = WORD_CATEGORY + 1


def categories_of(text: Iterable[str], alphabet: str = ALPHABET) -> Ints:
    """The category of each character of a string or list; 0 for those outside the alphabet."""
    places = (alphabet.find(letter) if len(letter) == 1 else -1 for letter in text)
    return np.array([place + _FIRST_LETTER if place >= 0 else 0 for place in places], np.int64)


def letter_of(category: int, alphabet: str = ALPHABET) -> str:
    """The character that a category stands for; empty for the word and for unknown categories."""
    place = category - _FIRST_LETTER
    return alphabet[place] if 0 <= place < len(alphabet) else ""
