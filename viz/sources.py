"""From a photo's path to its sheet: which labels are its own, and which pixels they are on."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..arrays import Image
from ..errors import InputError, LabelError
from ..formats import default_short_side, find_labels, pairing_key, read_dataset
from ..formats.benchmarks import BENCHMARKS, benchmark_in
from ..images import fit_size, photo_size, read_image, resize
from ..reconstruction import Detections
from ..sample import Sample
from .sheet import PANEL_SIDE, Sheet, draw_detections, draw_sheet


def sheet_of_photo(
    photo: Path,
    *,
    labels: str | Path | None = None,
    cache: str | Path | None = None,
    detect: Callable[[Image], Detections] | None = None,
    short_side: int | None = None,
    mu: float | None = None,
    stride: int | None = None,
    split: str | None = None,
    **reading: Any,
) -> Sheet:
    """The sheet of a photo, with its labels from ``labels``, ``cache``, or the files around it.

    A cache gives the settings' defaults, and the pixels if ``photo`` is only a name in it. With
    ``detect``, a photo needs no labels. ``reading`` goes to `read_dataset`.
    """
    if labels is not None and cache is not None:
        raise InputError("give --labels or --cache, not both")
    if cache is None and photo.is_dir():
        raise InputError(f"{photo} is a folder. Name one photo, or give NAME --cache PATH")
    settings: dict[str, Any] = {}
    pixels = None
    if cache is not None:
        from ..cache import open_cache

        held = open_cache(cache, split)
        rows = _namesakes(photo, held.names)
        named = [held.labels(row) for row in rows]
        sample = _choose(photo, named, cache)
        settings = {key: getattr(held.settings, key) for key in ("short_side", "mu", "stride")}
        pixels = None if photo.is_file() else held[rows[named.index(sample)]].image
    elif labels is not None:
        photo_size(photo)
        data = read_dataset(labels, split=split, skip_bad=True, **reading)
        rows = _namesakes(photo, [sample.name for sample in data])
        if not rows and data.problems:
            raise LabelError(data.problems)
        lone = len(data) == 1 and data[0].image_path is None
        sample = data[0] if lone else _choose(photo, [data[row] for row in rows], labels)
        settings = {"short_side": default_short_side(data)}
    else:
        photo_size(photo)
        try:
            sample = find_labels(photo, encoding=reading.get("encoding", "utf-8-sig"))
        except LabelError:
            raise
        except InputError as error:
            if detect is None:
                remedy = "Name them with --labels or --cache, or show detections with --model"
                raise InputError(f"{error}. {remedy}") from None
            pixels = read_image(photo, upright=True)
            return draw_detections(pixels, photo.stem, detect(pixels))
        if benchmark := benchmark_in(sample.label_path or ""):
            settings = {"short_side": BENCHMARKS[benchmark].short_side}

    if pixels is None:
        sample = replace(sample, size=_frame(photo, sample))
        assert sample.size
        enough = fit_size(sample.size, min(*sample.size, 2 * PANEL_SIDE))
        pixels = read_image(photo, upright=sample.upright, size=None if detect else enough)
    given = {"short_side": short_side, "mu": mu, "stride": stride}
    settings |= {key: value for key, value in given.items() if value is not None}
    found = detect(resize(pixels, sample.size or pixels.shape[:2])) if detect else None
    return draw_sheet(pixels, sample, detections=found, **settings)


def _frame(photo: Path, sample: Sample) -> tuple[int, int]:
    height, width = photo_size(photo, upright=sample.upright)
    if sample.size is not None and tuple(sample.size) != (height, width):
        raise InputError(
            f"{photo} is {width} x {height}, but its labels are for {sample.size[1]} x "
            f"{sample.size[0]}; use the photo that was labelled, or fix the size"
        )
    return height, width


def _namesakes(photo: Path, names: Sequence[str]) -> list[int]:
    keys = {pairing_key(photo.stem), pairing_key(photo.name)}
    return [row for row, name in enumerate(names) if pairing_key(name.rpartition("/")[2]) in keys]


def _choose(photo: Path, named: Sequence[Sample], source: str | Path) -> Sample:
    """The sample of this very file, or else the only one of its name."""
    here = photo.resolve()
    fitting = (
        [s for s in named if isinstance(s.image_path, Path) and s.image_path.resolve() == here]
        or [s for s in named if s.name in (photo.as_posix(), photo.stem)]
        or named
    )
    if not fitting:
        raise InputError(f"{source} has no labels for a photo named {photo.stem}")
    if len(fitting) > 1:
        choices = ", ".join(f"{s.name} in {s.split or 'no split'}" for s in fitting[:5])
        raise InputError(f"{source} has several such photos ({choices}); choose with --split")
    return fitting[0]
