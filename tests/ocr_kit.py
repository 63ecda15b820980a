"""The OCR models that tests use, and pictures of text whose every letter's place is known."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import pytest
from PIL import ImageDraw, ImageFont
from shapes import rect

import mt_labels as mt
from mt_labels.io.images import encode_image


def models():
    """A third party's export of the models, since tests have no network."""
    if not (find_spec("onnxruntime") and (package := find_spec("rapidocr"))):
        pytest.skip("the OCR models are absent")
    return Path(package.submodule_search_locations[0], "models")


@cache
def ocr():
    return mt.load_ocr(models(), threads=1)


def page(lines, size=(160, 320), em=32, font=None):
    """Black lines, each (x, y, text), on white; and the ink boxes and texts of their words."""
    face = ImageFont.truetype(font, em) if font else ImageFont.load_default(em)
    picture = PIL.Image.new("RGB", size[::-1], "white")
    pen, boxes, texts = ImageDraw.Draw(picture), [], []
    for x, y, line in lines:
        for word in line.split():
            pen.text((x, y), word, "black", face)
            boxes.append(
                rect(*pen.textbbox((x, y), word, face))
                + np.array([-1, -1, 1, 1])[[[0, 1], [2, 1], [2, 3], [0, 3]]] * 2
            )
            texts.append(word)
            x += face.getlength(word + "  ")
    return np.array(picture), boxes, texts


def bent(image, radius, size=(400, 400)):
    """The image with its middle row on the top of a circle; and where its points go."""
    height, width = image.shape[:2]
    centre = np.array(size[::-1]) / 2
    x, y = np.meshgrid(np.arange(size[1]) + 0.5 - centre[0], np.arange(size[0]) + 0.5 - centre[1])
    across, down = np.arctan2(x, -y) * radius + width / 2, radius - np.hypot(x, y) + height / 2
    maps = [(each - 0.5).astype(np.float32) for each in (across, down)]
    warped = cv2.remap(image, *maps, cv2.INTER_LINEAR, borderValue=(255, 255, 255))

    def move(points):
        angle, reach = (points[:, 0] - width / 2) / radius, radius + height / 2 - points[:, 1]
        return centre + reach[:, None] * np.column_stack([np.sin(angle), -np.cos(angle)])

    return warped, move


def dense(box, steps=7):
    """A box with more points on its top and bottom, so that it can bend."""
    return np.vstack([np.linspace(box[0], box[1], steps), np.linspace(box[2], box[3], steps)])


def save(path, image):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(encode_image(image))
    return Path(path)
