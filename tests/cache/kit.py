"""Small photos with labels, and ways to compare caches. Child processes import this too."""

import os
import pickle
import subprocess
import sys
import time
from dataclasses import fields, replace
from pathlib import Path

import numpy as np

import mt_labels as mt
from mt_labels.io.files import Packed
from mt_labels.io.images import encode_image, resize

SIDE = 48


def rect(x0, y0, x1, y1):
    return np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)], float)


def picture(seed, size=(60, 90)):
    return resize(np.random.default_rng(seed).integers(0, 256, (3, 4, 3), np.uint8), size)


def make_samples(folder, count, size=(60, 90)):
    folder.mkdir(parents=True, exist_ok=True)
    samples = []
    for number in range(count):
        path = folder / f"p{number}.jpg"
        path.write_bytes(encode_image(picture(number, size), ".jpg"))
        samples.append(
            mt.Sample(
                path.stem,
                [rect(5.1 + number % 20, 4, 70, 20.3), rect(10, 30, 50, 45)],
                [f"word{number}", "###"],
                np.array([False, True]),
                split="test" if number % 3 == 2 else "train",
                image_path=path,
                marks=["", "###"],
            )
        )
    return samples


def moved(sample, by=1.0):
    return replace(sample, polygons=[polygon + by for polygon in sample.polygons])


def plain(value):
    """Dataclasses and arrays as values that == compares exactly, NaN and dtype included."""
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.shape, value.tobytes()
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if hasattr(value, "__dataclass_fields__"):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    return value


def everything(cached):
    return plain([cached.image, cached.polygons, cached.targets, cached.labels()])


def contents(path, **options):
    return [everything(cached) for cached in mt.open_cache(path, **options)]


def files(folder):
    found = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def build(samples, out, **options):
    return mt.build_cache(samples, out, **{"short_side": SIDE, "workers": 1, **options})


def start_build(folder, samples, out, *, before="", **options):
    """A build in a script with no main guard. ``before`` is code that runs first."""
    (folder / "job.pickle").write_bytes(pickle.dumps((samples, str(out), options)))
    (folder / "script.py").write_text(
        "import os, pickle, signal, sys, time\n"
        "import mt_labels as mt, mt_labels.cache.writer\n"
        "mt_labels.cache.writer.PART_PHOTOS = 4\n"
        "samples, out, options = pickle.load(open('job.pickle', 'rb'))\n"
        f"options = {{'short_side': {SIDE}, 'workers': 1, **options}}\n"
        f"{before}\n"
        "mt.build_cache(samples, out, **options)\n"
    )
    return subprocess.Popen([sys.executable, "script.py"], cwd=folder)


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.02)


class Fatal(Packed):
    """A photo that kills whoever reads it."""

    name = "fatal.jpg"

    def read_bytes(self):
        os._exit(1)
