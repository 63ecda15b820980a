import numpy as np
import pytest
from evaluation import naive
from evaluation.naive import rect
from hypothesis import given, settings
from hypothesis import strategies as st

import mt_labels as mt
from mt_labels import Sample
from mt_labels.evaluation import PROTOCOLS, sweep

WORD = rect(0, 0, 100, 20)


def scene(seed):
    """Crowded photos on a coarse grid, so that ties, splits, merges and duplicates are common."""
    rng = np.random.default_rng(seed)
    shear = np.array([[1, rng.choice([0, 0.25])], [0, 1]])
    truth, detections = [], []
    for name in "abc":
        corners = rng.integers(0, [12, 4], (rng.integers(7), 2)) * 10
        boxes = np.hstack([corners, corners + rng.integers(1, [6, 3], corners.shape) * 10])
        found = []
        for box in boxes:
            for way in rng.integers(5, size=rng.integers(3)):
                other, middle = boxes[rng.integers(len(boxes))], (box[0] + box[2]) / 2
                if way == 0:
                    found += [(*box[:2], middle, box[3]), (middle, *box[1:])]
                elif way == 1:
                    found.append((*np.minimum(box, other)[:2], *np.maximum(box, other)[2:]))
                else:
                    found.append(box + rng.integers(-way, way + 1, 4))
        labels, found = ([rect(*box) @ shear for box in side] for side in (boxes, found))
        truth.append(Sample(name, labels, ignore=rng.random(len(boxes)) < 0.2))
        detections.append(Sample(name, found, scores=rng.integers(1, 20, len(found)) / 20))
    return truth, detections


def figures(truth, found, protocol="icdar2015", **labels):
    result = mt.evaluate([Sample("a", truth, **labels)], [Sample("a", found)], protocol)
    return pytest.approx((result.precision, result.recall))


@pytest.mark.parametrize("protocol", PROTOCOLS)
@settings(max_examples=100)
@given(st.integers(0, 10**6))
def test_agrees_with_the_naive_rules(protocol, seed):
    truth, detections = scene(seed)
    result = mt.evaluate(truth, detections, protocol)
    expected = naive.score(protocol, truth, detections)
    assert (result.precision, result.recall) == pytest.approx(expected)


@pytest.mark.parametrize("protocol", PROTOCOLS)
@settings(max_examples=5)
@given(st.integers(0, 10**6))
def test_sweep_finds_the_best_threshold(protocol, seed):
    truth, detections = scene(seed)
    best = sweep(truth, detections, protocol)
    tried = [mt.evaluate(truth, detections, protocol, min_score=n / 20) for n in range(1, 20)]
    assert best.f_measure == pytest.approx(max(result.f_measure for result in tried))
    again = mt.evaluate(truth, detections, protocol, min_score=best.min_score)
    assert again.f_measure == best.f_measure
    assert best.tuned and "tuned" in repr(best) and protocol in repr(best)
    assert not again.tuned and "tuned" not in repr(again)


def test_sweep_narrows_down_among_many_scores():
    words = [WORD + np.array([0, 30 * n]) for n in range(1000)]
    found = Sample("a", words, scores=np.arange(1000) / 1000 + 1e-5)
    best = sweep([Sample("a", words[637:])], [found])
    assert (best.f_measure, best.min_score) == (1, 0.637)


def test_sweep_needs_scores_unless_nothing_was_found():
    with pytest.raises(mt.InputError, match="needs scores"):
        sweep([Sample("a", [WORD])], [Sample("a", [WORD])])
    assert sweep([Sample("a", [WORD])], [Sample("a", [])]).f_measure == 0


@pytest.mark.parametrize(
    ("protocol", "expected"), [("icdar2015", 0), ("icdar2013", 0.8), ("total-text", 0.8)]
)
def test_a_word_found_as_two_halves(protocol, expected):
    halves = [rect(0, 0, 50, 20), rect(50, 0, 100, 20)]
    assert figures([WORD], halves, protocol) == (expected, expected)


@pytest.mark.parametrize("protocol", ["icdar2015", "icdar2013", "total-text", "ctw1500", "tiou"])
def test_a_detection_in_an_ignored_region_costs_nothing(protocol):
    truth, found = [WORD, rect(0, 50, 100, 90)], [WORD, rect(10, 60, 40, 70)]
    assert figures(truth, found, protocol, ignore=[False, True]) == (1, 1)


def test_a_difficult_box_counts_only_when_found():
    truth = [WORD, WORD + 50, WORD + 200, WORD + 300]
    assert figures(truth, truth[:2], "msra-td500", ignore=[0, 1, 1, 0]) == (1, 2 / 3)


@pytest.mark.parametrize(
    ("protocol", "expected"), [("icdar2015", 0), ("icdar2013", 1), ("total-text", 0.8)]
)
def test_two_words_found_as_one_are_a_merge(protocol, expected):
    truth = [Sample("a", [WORD, rect(110, 0, 210, 20)])]
    result = mt.evaluate(truth, [Sample("a", [rect(0, 0, 210, 20)])], protocol)
    assert (result.precision, result.recall) == (expected, expected)
    assert [(m.kind, m.labels, m.detections) for m in result.mistakes] == [("merge", (0, 1), (0,))]


def test_tiou_by_hand():
    # 80% of the word is covered; a fifth of the detection is the next word's. IoU is 2/3.
    truth, found = [WORD, rect(100, 0, 200, 20)], [rect(20, 0, 120, 20)]
    assert figures(truth, found, "tiou") == (2 / 3 * 0.8, 2 / 3 * 0.8 / 2)


def test_mistakes_put_confident_false_detections_first():
    truth = [Sample("a", [WORD, WORD + 100, WORD + 200])]
    found = [WORD + 500, WORD + 600, rect(0, 0, 50, 20), rect(50, 0, 100, 20), WORD + 200]
    result = mt.evaluate(truth, [Sample("a", found, scores=np.array([0.3, 0.9, 1, 1, 1]))])
    assert [(m.kind, m.labels, m.detections) for m in result.mistakes] == [
        ("false", (), (1,)),
        ("false", (), (0,)),
        ("miss", (1,), ()),
        ("split", (0,), (2, 3)),
    ]
    assert result.matches == [("a", None, 2, 4)]


def test_scores_by_text_height():
    truth = [Sample("a", [rect(0, 0, 50, 6), rect(0, 50, 40, 250), rect(100, 50, 300, 90)])]
    result = mt.evaluate(truth, [Sample("a", [rect(0, 50, 40, 250)])])
    assert result.by_height() == [
        {"height": "0 to 8", "labels": 1, "recall": 0, "detections": 0, "precision": None},
        {"height": "32 to 64", "labels": 2, "recall": 0.5, "detections": 1, "precision": 1},
    ]


@pytest.mark.parametrize(
    ("truth", "detections", "matched", "published", "tiou"),
    [
        ("ctw1500-gt", "det_ctw1500", 2504, (0.8162, 0.7497, 0.7815), (0.520, 0.572, 0.545)),
        (
            "total-text-gt",
            "total-text_baseline",
            1553,
            (0.7014, 0.8038, 0.7492),
            (0.479, 0.619, 0.54),
        ),
    ],
)
def test_published_results(data, truth, detections, matched, published, tiou):
    result = mt.evaluate(data / f"results/{truth}.zip", data / f"results/{detections}.zip")
    assert len(result.matches) == matched
    for scores, places, expected in ((result, 4, published), (result.tiou, 3, tiou)):
        ours = scores.recall, scores.precision, scores.f_measure
        assert tuple(round(value, places) for value in ours) == expected
