"""The review page in headless Chromium, without a GPU: the queue, a dense page and a large set."""

import json
import os
import shutil
import statistics
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import PIL.Image
from PIL import ImageDraw, ImageFont
from playwright.sync_api import Page, sync_playwright

import mt_labels as mt
from benchmarks.harness import Row
from mt_labels.viz.review import open_review

_BOX = np.array([[0, 0], [56, 0], [56, 24], [0, 24]], float)
_PAGE = (2480, 3508)
_FINDINGS, _PAUSE_MS, _PHOTOS, _WORDS = 60, 250, 100_000, 10
# A frame has been shown once the next one begins.
_NEXT_FINDING = """async () => {
  const frame = () => new Promise(requestAnimationFrame);
  const position = () => document.querySelector("#position").textContent;
  const [before, start] = [position(), performance.now()];
  document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key: "Enter", bubbles: true}));
  do await frame(); while (position() === before || !document.querySelector(".frame img").complete);
  await frame();
  return performance.now() - start;
}"""
_RECORD_FRAMES = """() => {
  const times = (window.times = []);
  const tick = (time) => {
    times.push(time);
    if (window.times === times) requestAnimationFrame(tick);
  };
  requestAnimationFrame(tick);
}"""
_FIRST_SCREEN = """() => {
  const images = [...document.querySelectorAll(".card img")];
  const shown = images.filter((image) => image.getBoundingClientRect().top < innerHeight);
  return shown.length && shown.every((image) => image.naturalWidth);
}"""


def run(data: Path | None) -> Iterator[Row]:
    browser = os.environ.get("MT_LABELS_BROWSER") or shutil.which("chromium")
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=browser, args=["--disable-gpu"])
        page, folder = chromium.new_page(viewport={"width": 1366, "height": 768}), Path(scratch)
        dense = _dense_page(folder / "dense.jpg")
        yield _queue(page, dense, folder)
        yield from _dragging(page, dense, folder)
        yield from _large_set(page, folder)


def _dense_page(path: Path) -> mt.Sample:
    """A4 at 300 dots to the inch, with 2,000 words."""
    picture, font = PIL.Image.new("RGB", _PAGE, "white"), ImageFont.load_default(22)
    corners = [(40 + 96 * (word % 25), 40 + 43 * (word // 25)) for word in range(2000)]
    texts = [f"{word:04}" for word in range(len(corners))]
    for corner, text in zip(corners, texts, strict=True):
        ImageDraw.Draw(picture).text(corner, text, "black", font)
    picture.save(path)
    return mt.Sample("dense", [_BOX + corner for corner in corners], texts, image_path=path)


def _queue(page: Page, dense: mt.Sample, folder: Path) -> Row:
    """Each finding is on another photo, so that each crop costs a whole decode."""
    samples = [replace(dense, name=f"page{number}") for number in range(_FINDINGS + 1)]
    about = {"kind": "wrong-text", "suggestion": {"text": "right"}}
    findings = [about | {"photo": s.name, "instance": 31 * row} for row, s in enumerate(samples)]
    (file := folder / "findings.json").write_text(json.dumps({"findings": findings}))
    with open_review(samples, folder / "queue", findings=file) as review:
        page.goto(review.address, wait_until="networkidle")
        times = []
        for _ in range(_FINDINGS):
            times.append(page.evaluate(_NEXT_FINDING) / 1000)
            page.wait_for_timeout(_PAUSE_MS)
    case = f"{_FINDINGS} A4 pages of 2,000 words, {_PAUSE_MS} ms between keys"
    return _spread("Key to next finding", case, times)


def _dragging(page: Page, dense: mt.Sample, folder: Path) -> Iterator[Row]:
    with open_review([dense], folder / "dense") as review:
        page.goto(f"{review.address}#photo?photo=0", wait_until="networkidle")
        sheet = page.locator(".sheet").bounding_box()
        assert sheet
        corner, scale = np.array([sheet["x"], sheet["y"]]), sheet["width"] / _PAGE[0]
        word = corner + dense.polygons[1012] * scale
        page.mouse.click(*word.mean(axis=0))
        for what, start in (("dragging a vertex", word[2]), ("panning", corner - (30, -200))):
            page.mouse.move(*start)
            page.mouse.down()
            page.evaluate(_RECORD_FRAMES)
            page.mouse.move(*(start + 120), steps=180)
            frames = np.diff(page.evaluate("window.times")) / 1000
            page.mouse.up()
            page.get_by_text("Saved", exact=True).wait_for()
            yield _spread(f"A frame while {what}", "2,000 words, all in sight", frames.tolist())


def _large_set(page: Page, folder: Path) -> Iterator[Row]:
    source = _write_large(folder / "large")
    case = f"{_PHOTOS:,} photos of {_WORDS} words, COCO"
    # The clock starts when the set has been read, so it is read once for all rounds.
    data = mt.read_dataset(source)
    already_read = patch("mt_labels.viz.review.source.read_dataset", return_value=data)
    for what, outs in (("new", "abc"), ("resumed", "aaa")):
        times = []
        for out in outs:
            start = time.perf_counter()
            with already_read, open_review(source, folder / out) as review:
                page.goto(review.address, wait_until="commit")
                page.wait_for_function(_FIRST_SCREEN, polling=20)
                times.append(time.perf_counter() - start)
                page.goto("about:blank")
        yield Row(f"From a read set to its first screen, {what}", case, statistics.median(times))
    with open_review(folder / "a", folder / "a") as review:
        address, origin = f"{review.address}photos/", review.address.rsplit("/", 2)[0]
        edit, times = {"tab": "one", "seen": 0, "labels": {"0": {"text": "right"}}}, []
        for row in range(0, _PHOTOS, 1000):
            start = time.perf_counter()
            assert page.request.post(f"{address}{row}", data=edit, headers={"Origin": origin}).ok
            times.append(time.perf_counter() - start)
    yield _spread("Saving an edit, with fsync", case, times)


def _write_large(folder: Path) -> Path:
    """The photos are links to a few files."""
    folder.mkdir()
    images, annotations = [], []
    outlines = [np.add(_BOX, (60 * word, 40 * word)).ravel().tolist() for word in range(_WORDS)]
    for row in range(_PHOTOS):
        name = f"{row}.jpg"
        if row < 10:
            PIL.Image.effect_noise((640, 480), 20 + row).convert("RGB").save(folder / name)
        else:
            os.link(folder / f"{row % 10}.jpg", folder / name)
        images.append({"id": row, "file_name": name, "width": 640, "height": 480})
        about = {"image_id": row, "category_id": 1}
        annotations += [
            about | {"id": row * _WORDS + word, "segmentation": [outline], "text": f"word{word}"}
            for word, outline in enumerate(outlines)
        ]
    categories = [{"id": 1, "name": "text"}]
    document = {"images": images, "annotations": annotations, "categories": categories}
    (folder / "labels.json").write_text(json.dumps(document))
    return folder


def _spread(what: str, case: str, times: list[float]) -> Row:
    note = f"95th percentile {np.percentile(times, 95) * 1000:.0f} ms"
    return Row(what, case, statistics.median(times), note=note)
