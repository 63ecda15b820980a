from itertools import groupby, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mt_labels.inference.ocr.alignment import align, classes_of, letters_of

CLASSES = {"a": 1, "b": 2, " ": 3}


@given(st.text("ab", min_size=1, max_size=4), st.integers(1, 6), st.integers(0, 999))
def test_the_path_is_the_best_of_all_that_spell_the_text(text, count, seed):
    frames = np.zeros((count, 4))
    frames[:, :3] = np.random.default_rng(seed).dirichlet([1, 1, 1], count)
    likelihoods = [
        np.log(frames[range(count), path]).sum()
        for path in product(range(3), repeat=count)
        if "".join(" ab"[key] for key, _ in groupby(path) if key) == text
    ]
    found = align(frames, list(text), CLASSES)
    if not likelihoods:
        assert found is None
    else:
        loss = np.log(frames.max(1)).sum() - max(likelihoods)
        assert found.doubt * len(text) == pytest.approx(loss, abs=1e-6)
        assert (np.diff(found.places) > 0).all()


def test_letters_keep_their_accents_and_match_either_case():
    assert letters_of("Ne\u0301 q\u0303\u200b!") == ["N", "é", "q\u0303", "!"]
    assert classes_of("Á", CLASSES) == [1] and classes_of("я", CLASSES) == []
