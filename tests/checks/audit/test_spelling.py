import pytest
from hypothesis import given
from hypothesis import strategies as st

from mt_labels.checks.audit.evidence import LabelEvidence
from mt_labels.checks.audit.letters import stretches
from mt_labels.checks.audit.proofread import Proof
from mt_labels.checks.audit.spelling import Spelling


def learned(*pairs, doubt=0.0):
    """From labels' texts, each with what its photo says."""
    proofs = [(text, Proof(reading, 1, 1, doubt, True)) for text, reading in pairs]
    return Spelling([LabelEvidence(0, text, 9, 9, proof, None, 1, 1, 1) for text, proof in proofs])


@pytest.mark.parametrize(
    ("pairs", "written"),
    [
        ([("Café's", "Café's"), ("Tea", "Tea")], "Zoë's bar,"),
        ([("CAFÉ'S", "Café's"), ("TEA", "Tea")], "ZOË'S BAR,"),
        ([("cafes", "Café's"), ("tea", "Tea.")], "zoes bar"),
        ([("TEA", "TEA"), ("BAR", "BAR")], "Zoë's bar,"),
        ([("Jo's", "Jo's,"), ("Tea", "Tea,"), ("Al's", "Al's")], "Zoë's bar"),
    ],
)
def test_a_reading_is_written_as_the_set_writes(pairs, written):
    assert learned(*pairs).restyled("Zoë's bar,") == written


def test_a_correction_keeps_what_was_right():
    spelling = learned()
    assert spelling.corrected("Joe’s  Cafx", "JOES Cafe") == "Joe’s  Cafe"
    assert spelling.corrected("Hose", "House") == "House"
    assert spelling.corrected("Garden", "Market") == "Market"


def test_details_count_unless_they_are_habits():
    assert learned().detail_in_dispute("4.50", "450") == "punctuation"
    assert learned().detail_in_dispute("Jo’s", "Jo's") is None
    assert learned().detail_in_dispute("market", "Market") == "case"
    assert learned(("TEA", "Tea")).detail_in_dispute("MARKET", "Market") is None


def test_the_sets_other_texts_tell_a_typo_from_a_misreading():
    spelling = learned(*[(text, text) for text in ("Market", "Markets", "Marketing", "Mqrket")])
    assert spelling.preference("Mqrket", "Market") > 1
    assert spelling.preference("Marketing", "Mazketing") < -1


def test_a_difference_that_recurs_is_noticed():
    spelling = learned(("yes", "ves"), ("you", "vou"), ("yet", "vet"), ("cat", "car"), doubt=9)
    assert spelling.recurrence("yes", "ves") > 1
    assert spelling.recurrence("cat", "car") == 0


def distance(a, b):
    if not (a and b):
        return len(a + b)
    kept = distance(a[1:], b[1:]) + (a[0] != b[0])
    return min(kept, distance(a[1:], b) + 1, distance(a, b[1:]) + 1)


@given(st.text("ab", max_size=4), st.text("abc", max_size=5))
def test_stretches_are_the_nearest(text, row):
    for stop, (edits, start) in enumerate(zip(*stretches(text, row), strict=True)):
        assert edits == distance(text, row[start:stop])
        assert edits == min(distance(text, row[at:stop]) for at in range(stop + 1))
