"""Small photos and label sets on disk."""

import json
from pathlib import Path

import numpy as np
import PIL.Image
from PIL import ImageDraw, ImageFont

LINE = "10,10,70,10,70,30,10,30"


def box(x, y=10, width=40, height=16):
    return np.array([(x, y), (x + width, y), (x + width, y + height), (x, y + height)], float)


def scene(seed, size=(120, 80)):
    """A smooth picture that no other seed's is like."""
    cells = np.random.default_rng(seed).integers(0, 256, (5, 7, 3), np.uint8)
    return PIL.Image.fromarray(cells).resize(size, PIL.Image.BICUBIC)


def form(seed, size=(500, 650)):
    """One template, with other small entries for each seed."""
    page, random = PIL.Image.new("RGB", size, "white"), np.random.default_rng(seed)
    pen, font = ImageDraw.Draw(page), ImageFont.load_default(13)
    for row in range(12):
        y = 40 + 48 * row
        pen.rectangle((30, y, 470, y + 36), outline="black", width=2)
        pen.text((38, y + 10), f"Field number {row}", "black", font)
        if row % 3 == 0:
            pen.text((250, y + 10), str(random.integers(10**5, 10**6)), "black", font)
    return page


def save(picture, path, orientation=None, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    if orientation:
        options["exif"] = PIL.Image.Exif()
        options["exif"][0x0112] = orientation
    picture.save(path, **options)
    return Path(path)


def labelled(folder, **seeds):
    """A photo and an ICDAR file for each name. The word is the name in capitals."""
    for name, seed in seeds.items():
        save(scene(seed), Path(folder, f"{name}.jpg"))
        Path(folder, f"gt_{name}.txt").write_text(f"{LINE},{name.upper()}\n")
    return Path(folder)


def coco(folder, categories, *annotations):
    """One photo, a.jpg. Each annotation gets an id and, unless it has a shape, a box of its own."""
    save(scene(0, (400, 200)), Path(folder, "a.jpg"))
    document = {
        "images": [{"id": 3, "file_name": "a.jpg", "width": 400, "height": 200}],
        "categories": [{"id": key, "name": name} for key, name in categories.items()],
        "annotations": [
            {"id": 100 + row, "image_id": 3, "iscrowd": 0}
            | ({} if "bbox" in each else {"segmentation": [box(10 + 60 * row).ravel().tolist()]})
            | each
            for row, each in enumerate(annotations)
        ],
    }
    Path(folder, "coco.json").write_text(json.dumps(document))
    return Path(folder)
