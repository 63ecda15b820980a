"""Scoring beside the pairwise shapely loop of the reference scripts, and checking."""

import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import shapely

import mt_labels as mt
from benchmarks.harness import Row, command, compare, measure
from mt_labels.checks import check_dataset
from mt_labels.evaluation import PROTOCOLS, sweep

PEER = "pairwise shapely loop"


def pairwise_loop(truth: Sequence[mt.Sample], detections: Sequence[mt.Sample]) -> int:
    """ICDAR2015 matches, as PaddleOCR finds them: new polygons and two overlays for every pair."""
    matched = 0
    for labels, found in zip(truth, detections, strict=True):
        iou = np.zeros((len(labels.polygons), len(found.polygons)))
        for row, column in np.ndindex(iou.shape):
            label, detection = labels.polygons[row], found.polygons[column]
            shared = shapely.Polygon(label).intersection(shapely.Polygon(detection)).area
            iou[row, column] = (
                shared / shapely.Polygon(label).union(shapely.Polygon(detection)).area
            )
        for row in iou:
            if (row > 0.5).any():
                iou[:, np.argmax(row > 0.5)] = 0
                matched += 1
    return matched


def pages(count: int, words: int, vertices: int) -> tuple[list[mt.Sample], list[mt.Sample]]:
    """Bent words in a grid, and scored detections that stray enough to meet their neighbours."""
    rng = np.random.default_rng(0)
    along, columns = np.linspace(0, 1, vertices // 2), int(words**0.5)
    truth, detections = [], []
    for page in range(count):
        labels = []
        for word in range(words):
            top = np.c_[along * rng.uniform(50, 90), np.sin(along * 3) * rng.uniform(-4, 4)]
            corner = np.array([word % columns * 96, word // columns * 28]) + 10
            labels.append(np.r_[top, top[::-1] + np.array([0, 20])] + corner)
        found = [label + rng.normal(0, 4, 2) for label in labels]
        size = (words // columns * 28 + 60, columns * 96 + 20)
        truth.append(mt.Sample(f"page{page}", labels, ["word"] * words, size=size))
        detections.append(mt.Sample(f"page{page}", found, scores=rng.random(words)))
    return truth, detections


def _beside_peer(case: str, truth: Sequence[mt.Sample], found: Sequence[mt.Sample]) -> Row:
    def ours() -> int:
        return len(mt.evaluate(truth, found).matches)

    matched = set()
    row = compare(
        "evaluate", case, ours, PEER, lambda: matched.add(pairwise_loop(truth, found)), rounds=3
    )
    assert matched == {ours()}
    return row


def run(data: Path | None) -> Iterator[Row]:
    truth, found = pages(500, 6, 14)
    yield _beside_peer("500 synthetic photos of 6 words", truth, found)
    yield measure("sweep", "the same 500 photos", partial(sweep, truth, found))

    truth, found = pages(1, 1000, 4)
    row = measure("evaluate", "a page of 1,000 words", partial(mt.evaluate, truth, found))
    start = time.perf_counter()
    matched = pairwise_loop(truth, found)
    yield replace(row, peer=PEER, peer_seconds=time.perf_counter() - start, note="peer run once")
    assert matched == len(mt.evaluate(truth, found).matches)

    for case, shape in (
        ("one word", (1, 1, 4)),
        ("a page of 10,000 words", (1, 10_000, 4)),
        ("100 words of 1,000 vertices", (1, 100, 1000)),
        ("5,000 photos of 6 words", (5000, 6, 14)),
    ):
        truth, found = pages(*shape)
        yield measure("evaluate", case, partial(mt.evaluate, truth, found), rounds=3)
    truth, _ = pages(1, 10_000, 4)
    work = partial(check_dataset, truth, short_side=2880)
    yield measure("check_dataset", "a page of 10,000 words, short side 2,880", work, rounds=1)

    if data is None:
        return
    paths = data / "results/ctw1500-gt.zip", data / "results/det_ctw1500.zip"
    sides = mt.read_dataset(paths[0]), mt.read_dataset(paths[1], detections=True)
    truth, found = (sorted(side, key=lambda sample: sample.name) for side in sides)
    yield _beside_peer("CTW1500, 500 photos", truth, found)
    for protocol in list(PROTOCOLS)[1:]:
        work = partial(mt.evaluate, truth, found, protocol)
        yield measure("evaluate", f"CTW1500, protocol {protocol}", work, rounds=3)
    yield command("CTW1500, 500 photos, from zips, with TIoU", "eval", *paths, rounds=3)
    with tempfile.TemporaryDirectory() as folder:
        html = "--html", Path(folder) / "report.html"
        yield command("the same, with the report", "eval", *paths, *html)
        photos = "check", data / "total-text"
        yield command("Total-Text, 1,548 photos", *photos, codes=(0, 1))
        yield command("the same, with the report", *photos, *html, codes=(0, 1))
