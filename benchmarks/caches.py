"""Building, rebuilding and reading caches."""

import random
import re
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from skimage.data import astronaut

import mt_labels as mt
from benchmarks.harness import Row, command, compare, measure
from mt_labels.io.images import encode_image, fit_size, resize


def run(data: Path | None) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        if data is not None:
            yield from _total_text(data / "total-text", Path(scratch))
        yield from _rebuild(Path(scratch))


def write_photos(folder: Path, count: int, size: tuple[int, int], words: int) -> list[str]:
    """Different JPEGs in ``folder``, and a line of PaddleOCR labels for each.

    Sixteen crops of a real photo with sensor-like noise are encoded, and each copy gets a JPEG
    comment of its own. To a build, which goes by the files' bytes, no two are the same.
    """
    generator = np.random.default_rng(0)
    height, width = size
    encoded = []
    for shift in range(16):
        photo = resize(astronaut()[shift * 8 :, shift * 8 :], size)
        noisy = photo + generator.normal(0, 3, photo.shape)
        encoded.append(encode_image(noisy.clip(0, 255).astype(np.uint8), ".jpg", quality=90))
    folder.mkdir(parents=True)
    lines = []
    for number in range(count):
        jpeg = encoded[number % len(encoded)]
        comment = b"\xff\xfe\x00\x0a%08d" % number
        (folder / f"{number:06}.jpg").write_bytes(jpeg[:20] + comment + jpeg[20:])
        boxes = []
        for row, (across, long) in enumerate(generator.random((words, 2)).tolist()):
            x, y = int(across * width / 2), row * height // words
            right, bottom = x + int((1 + long) * width / 5), y + height * 2 // (3 * words)
            points = [[x, y], [right, y + 2], [right, bottom + 2], [x, bottom]]
            boxes.append(f'{{"transcription": "word", "points": {points}}}')
        lines.append(f"{number:06}.jpg\t[{', '.join(boxes)}]\n")
    return lines


def _first_build(dataset: mt.Dataset, out: Path, short_side: int, rounds: int) -> Row:
    """A whole build in one process, beside the bare conversion of the photos."""
    needy = [sample.image_path for sample in dataset if min(sample.size) != short_side]

    def build() -> None:
        mt.build_cache(dataset, out, short_side=short_side, workers=1)

    def convert() -> None:
        for path in needy:
            encoded = np.frombuffer(path.read_bytes(), np.uint8)
            image = cv2.imdecode(encoded, cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
            image = resize(image, fit_size(image.shape[:2], short_side))
            cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 95])

    mt.build_cache(dataset[:3], out, workers=1)
    times = []
    for _ in range(rounds):
        shutil.rmtree(out)
        times.append((_seconds(build), _seconds(convert)))
    shutil.rmtree(out)
    ours, floor = map(statistics.median, zip(*times, strict=True))
    peer = f"decode, resize and encode the {len(needy):,} photos that need it"
    note = f"{ours / floor:.2f} times the cost; one process, one thread"
    return Row("build_cache", f"Total-Text, short side {short_side}", ours, peer, floor, note=note)


def _total_text(folder: Path, scratch: Path) -> Iterator[Row]:
    dataset = mt.read_dataset(folder)
    out = scratch / "total-text.zarr"
    case = f"Total-Text, {len(dataset):,} photos"
    yield _first_build(dataset, out, 640, rounds=3)
    # A copy that is already reduced to 640 needs little converting, so another size is timed too.
    yield _first_build(dataset, out, 512, rounds=1)
    yield command(f"{case}, all cores", "build", folder, "--out", out)
    yield command(f"{case}, nothing changed", "build", folder, "--out", out)
    yield command(f"{case}, --verify", "info", out, "--verify")
    yield command(case, "reconstruct", out, "--out", scratch / "polygons")

    cache = mt.open_cache(out)
    order = random.Random(0).sample(range(len(cache)), 200)
    jpegs = [cache[index].jpeg for index in order]
    yield compare(
        "cached image and polygons",
        "Total-Text, shuffled",
        lambda: [(sample.image.shape, sample.polygons) for sample in (cache[i] for i in order)],
        "decoding the same JPEGs from memory",
        lambda: [cv2.imdecode(jpeg, cv2.IMREAD_COLOR).shape for jpeg in jpegs],
        per=len(order),
    )
    yield measure(
        "cached targets",
        "Total-Text, shuffled",
        lambda: [cache[index].targets.size for index in order],
        per=len(order),
    )


def _rebuild(scratch: Path) -> Iterator[Row]:
    folder, out = scratch / "large", scratch / "large.zarr"
    lines = write_photos(folder, 1500, (1224, 1632), words=8)
    labels = folder / "Label.txt"
    labels.write_text("".join(lines))
    case = "1,500 synthetic photos of 2 megapixels"
    first = command(f"{case}, first build", "build", folder, "--out", out)
    yield first
    rebuilds = []
    for seed in range(3):
        for number in random.Random(seed).sample(range(len(lines)), 40):
            lines[number] = re.sub(r"\[\[(\d+)", _nudge, lines[number], count=1)
        labels.write_text("".join(lines))
        rebuilds.append(command(f"{case}, 40 labels edited", "build", folder, "--out", out))
    middle = sorted(rebuilds, key=lambda row: row.seconds)[1]
    yield replace(middle, peer="first build", peer_seconds=first.seconds)
    row = command(f"{case}, new mu", "build", folder, "--out", out, "--mu", 0.4)
    yield replace(row, peer="first build", peer_seconds=first.seconds)


def _nudge(match: re.Match[str]) -> str:
    return f"[[{int(match[1]) + 3}"


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
