from pathlib import Path

import numpy as np
import pytest
from ocr_kit import bent, dense, models, ocr, page, save
from shapes import iou, rect

import mt_labels as mt
from mt_labels.inference.card import Card
from mt_labels.inference.detector import Detector
from mt_labels.mining import Verdict
from mt_labels.mining.recognised import recognise_sample
from mt_labels.mining.whole_set import mine_dataset
from mt_labels.synth import write_scenes


def spaced_word(text):
    """A word whose letters stand apart, and their ink boxes as the pixels show them."""
    image, *_ = page([(14 + 30 * i, 8, letter) for i, letter in enumerate(text)], (60, 260), 36)
    boxes = []
    for i in range(len(text)):
        y, x = np.nonzero(image[:, 12 + 30 * i : 42 + 30 * i, 0] < 128)
        boxes.append(rect(x.min(), y.min(), x.max() + 1, y.max() + 1) + np.array([12 + 30 * i, 0]))
    return image, boxes, rect(*np.min(boxes, (0, 1)) - 2, *np.max(boxes, (0, 1)) + 2)


@pytest.mark.parametrize("pose", ["level", "bent", "upside down"])
def test_each_box_fits_its_ink(pose):
    image, boxes, word = spaced_word("Bakery24")
    move = np.asarray
    if pose == "bent":
        image, move = bent(image, 140)
    elif pose == "upside down":
        image, move = image[::-1, ::-1].copy(), lambda points: (260, 60) - points
    sample = mt.Sample("a", [move(dense(word))], ["BAKERY24"])
    found = recognise_sample(sample, image, ocr()).characters
    assert "".join(found.texts) == "BAKERY24" and found.mined.all()
    assert min(iou(p, move(box)) for p, box in zip(found.polygons, boxes, strict=True)) > 0.75


def test_wrong_texts_parts_and_unknown_letters_are_left_out():
    image, _, word = spaced_word("Bakery24")
    texts = ["Windmill", "Bakery24", "Bakery2\U00013000", ""]
    sample = mt.Sample("a", [word] * 4, texts, attributes=[{}, {"part": 1}, {}, {}])
    mined = recognise_sample(sample, image, ocr())
    assert mined.found.tolist() == [0, 0, 7, 0] and mined.outside_alphabet[2] == 1
    assert (mined.verdicts == Verdict.IN_UNSURE_WORD).sum() == 8
    assert recognise_sample(sample, image, ocr(), "0123456789").characters.texts == ["2"]


def test_the_recogniser_is_the_default(cli, monkeypatch):
    monkeypatch.setenv("MT_LABELS_OCR", str(models()))
    write_scenes("scenes", 3, workers=1)
    report = cli("mine", "scenes", "--out", "mined", "--hide-characters", "--json").json
    assert min(report["truth"]["precision"], report["truth"]["recall"]) > 0.8
    assert (
        sum(sample.characters.mined.sum() for sample in mt.read_dataset("mined")) == report["kept"]
    )
    assert "--candidates" in cli("mine", "scenes", "--out", "plain", "--plain").err


def test_true_characters_of_real_words(data, tmp_path):
    labels = mt.read_dataset(data / "icdar2013-characters")[1::6]
    truth = mine_dataset(labels, ocr(), tmp_path / "out", hide_characters=True).truth
    assert min(truth["precision"], truth["recall"]) > 0.93


@pytest.mark.parametrize("alphabet", ["AZ", "ЖЯ"])
def test_a_model_is_mined_in_its_own_alphabet(cli, alphabet):
    sample = mt.Sample("a", [rect(0, 0, 64, 32)], image_path=save("a.png", page([], (32, 64))[0]))
    boxes = [rect(2, 2, 30, 30), rect(34, 2, 62, 30)]
    card = Card({"model": "textfusenet", "short_side": 32, "mu": None, "alphabet": alphabet})
    detector = Detector(lambda _: (boxes, np.array([0.9, 0.8]), np.array([2, 3])), card)
    mine_dataset([sample], detector, "out")
    assert "".join(mt.read_dataset(Path("out"))[0].characters.texts) == alphabet
