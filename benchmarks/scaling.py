"""Time and memory of a build from 10,000 to 100,000 photos. This takes a few minutes."""

import random
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import psutil

import mt_labels as mt
from benchmarks.caches import write_photos
from benchmarks.harness import Row, command, measure


def run(data: Path | None) -> Iterator[Row]:
    for count in (10_000, 100_000):
        with tempfile.TemporaryDirectory() as scratch:
            yield from _build(Path(scratch), count)


def _build(scratch: Path, count: int) -> Iterator[Row]:
    folder, out = scratch / "photos", scratch / "cache.zarr"
    lines = write_photos(folder, count, (120, 160), words=4)
    (folder / "Label.txt").write_text("".join(lines))
    case = f"{count:,} synthetic photos of 160 x 120, short side 96"
    with _watch_memory() as totals:
        row = command(case, "build", folder, "--out", out, "--short-side", 96)
    each = f"{row.seconds / count * 1e3:.2f} ms a photo"
    yield replace(row, note=f"{each}; all processes together peak at {max(totals):,.0f} MB")
    yield measure("open_cache, first sample", case, lambda: mt.open_cache(out)[count // 2].image)
    yield command(case, "info", out)
    cache = mt.open_cache(out)
    order = random.Random(0).sample(range(count), 3000)
    yield measure(
        "cached image and polygons",
        f"{case}, shuffled",
        lambda: sum(len(s.image) + len(s.polygons) for s in (cache[i] for i in order)),
        per=len(order),
        rounds=3,
    )


@contextmanager
def _watch_memory() -> Iterator[list[float]]:
    """Collects the summed resident megabytes of all child processes, five times a second."""
    totals, done = [0.0], threading.Event()

    def watch() -> None:
        while not done.wait(0.2):
            with suppress(psutil.Error):
                children = psutil.Process().children(recursive=True)
                totals.append(sum(child.memory_info().rss for child in children) / 1e6)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield totals
    finally:
        done.set()
