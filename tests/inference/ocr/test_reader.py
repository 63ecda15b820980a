import re
from pathlib import Path

import numpy as np
import pytest
from ocr_kit import bent, dense, models, ocr, page, save
from shapes import iou, rect

import mt_labels as mt
from mt_labels.inference.ocr.detector import _tiles

LINES = [(20, 20, "Fresh bread daily"), (20, 90, "Open until 1830")]


def test_words_and_lines_have_four_corners_and_come_in_order():
    image, boxes, texts = page(LINES)
    found = ocr().read(image)
    assert found.texts == texts and found.scores.min() > 0.9 and not found.unread
    assert all(
        len(p) == 4 and iou(p, box) > 0.6 for p, box in zip(found.polygons, boxes, strict=True)
    )
    assert ocr().read(image, "line").texts == [line for *_, line in LINES]


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_turned_text_is_read_and_starts_at_its_own_top_left(turns):
    image, boxes, texts = page(LINES)
    corners = np.array([box[0] for box in boxes])
    for _ in range(turns):
        corners = np.column_stack([corners[:, 1], image.shape[1] - corners[:, 0]])
        image = np.rot90(image)
    found = ocr().read(image)
    assert found.texts == texts
    assert abs(np.array([polygon[0] for polygon in found.polygons]) - corners).max() < 9


def test_text_on_an_arc_gets_a_ribbon_of_few_points():
    flat, boxes, texts = page([(10, 10, "NATIONAL BREWERY")], (60, 350))
    image, move = bent(flat, 130)
    found = ocr().read(image)
    assert sorted(found.texts) == sorted(texts)
    for box, text in zip(boxes, texts, strict=True):
        polygon = found.polygons[found.texts.index(text)]
        assert 4 < len(polygon) <= 12 and iou(polygon, move(dense(box))) > 0.6
        assert np.linalg.norm(polygon[0] - move(box)[0]) < 12


def test_small_text_on_a_long_receipt_and_a_big_scan():
    lines = [(20, y, f"Item {y}") for y in range(30, 5000, 700)]
    assert ocr().read(page(lines, (5000, 200), em=16)[0], "line").texts == [t for *_, t in lines]
    image, _, texts = page([(100, 90, "Invoice"), (2500, 2300, "Signature")], (2400, 3000), em=22)
    assert ocr().read(image).texts == texts


@pytest.mark.parametrize("length", [32, 1280, 1312, 4000 // 32 * 32])
def test_tiles_cover_each_pixel_once(length):
    pixels = np.arange(length)
    assert np.array_equal(np.concatenate([pixels[a][b] for a, b in _tiles(length)]), pixels)
    assert all(len(pixels[window]) % 32 == 0 for window, _ in _tiles(length))


def test_a_very_long_line_is_read_in_windows():
    text = " ".join(["quick", "brown", "foxes", "jump"] * 6)
    image, boxes, _ = page([(10, 8, text)], (40, 1500), em=20)
    whole = rect(*boxes[0][0] - (0, 2), boxes[-1][2, 0], 34)
    assert ocr().transcribe(image, [whole]).texts == [text]


def test_text_that_cannot_be_read_is_not_background():
    image, boxes, _ = page([(20, 20, "Fresh bread"), (20, 90, "Wholesome granary")])
    for x in range(20, 300, 14):  # Shuffled strokes still look like print.
        image[90:135, x : x + 14] = (
            image[134:89:-1, x : x + 14] if x % 4 else image[90:135, x + 13 : x - 1 : -1]
        )
    found = ocr().read(image)
    assert found.texts[:2] == ["Fresh", "bread"]
    assert any(iou(outline, box) > 0.2 for outline in found.unread for box in boxes[2:])


@pytest.mark.parametrize("size", [(1, 1), (3, 900), (64, 64)])
def test_a_blank_picture_of_any_shape_has_no_text(size):
    found = ocr().read(np.full((*size, 3), 200, np.uint8))
    assert (len(found), found.unread, found.scores.shape) == (0, [], (0,))


def test_given_outlines_are_read_any_way_up():
    image, boxes, texts = page(LINES[:1])
    turned = [np.subtract(image.shape[1::-1], box) for box in boxes]
    found = ocr().transcribe(image[::-1, ::-1], [*turned, rect(5, 5, 60, 25), rect(1, 1, 1, 1)])
    assert found.texts == [*texts, "", ""]
    assert np.allclose(found.polygons[0], turned[0])


def test_mistakes_are_named():
    with pytest.raises(mt.InputError, match="word or line"):
        ocr().read(page([])[0], "letter")
    with pytest.raises(mt.InputError, match="uint8"):
        ocr().read(np.zeros((9, 9)))


def test_the_example_in_the_docs(cli, monkeypatch):
    monkeypatch.setenv("MT_LABELS_OCR", str(models()))
    save("photos/shop.png", page(LINES[:1])[0])
    text = (Path(__file__).parents[3] / "docs" / "labelling.md").read_text("utf-8")
    names = {}
    exec("\n".join(re.findall(r"```py\n(.*?)```", text, re.DOTALL)), names)
    assert names["found"].texts == ["Fresh", "bread", "daily"]
    assert len(list(Path("crops/images").iterdir())) == 3
