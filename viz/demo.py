"""The whole flow on synthetic scenes: labels, cache, reconstruction, score and picture."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..cache import build_cache, open_cache
from ..evaluation import evaluate
from ..formats import read_dataset
from ..images import rescale
from ..reconstruction import reconstruct
from ..sample import Sample
from ..synth import load_materials, write_scenes
from ..synth.vocabulary import WORDS
from .sheet import best_ious, check_destination
from .sources import sheet_of_photo

_SCENES = 16
_SEED = 49


def run_demo(
    out: str | Path, *, progress: Callable[[int, int], None] | None = None
) -> dict[str, Any]:
    """Write ``scenes``, ``cache.zarr`` and ``sheet.png`` into ``out``; return paths and scores."""
    step = progress or (lambda done, total: None)
    scenes, cached = Path(out, "scenes"), Path(out, "cache.zarr")
    picture = check_destination(Path(out, "sheet.png"))
    step(0, 4)
    words = [case(word) for word in WORDS if len(word) > 3 for case in (str.upper, str.title)]
    materials = replace(load_materials(), words=words)
    truth, _ = write_scenes(scenes, _SCENES, seed=_SEED, size=(480, 640), materials=materials)
    step(1, 4)
    build_cache(read_dataset(scenes), cached, workers=1)
    step(2, 4)
    cache, found = open_cache(cached), {}
    for item in cache:
        polygons = reconstruct(item.center_mask, cache.settings.mu, cache.settings.stride).polygons
        found[item.name] = Sample(item.name, rescale(polygons, item.size, item.original_size))
    ious = np.concatenate([best_ious(s.polygons, found[s.name].polygons) for s in truth])
    step(3, 4)
    photo = Path(str(truth[0].image_path))
    sheet_of_photo(photo, cache=cached).save(picture)
    step(4, 4)
    return {
        "scenes": scenes,
        "cache": cached,
        "sheet": picture,
        "photo": truth[1].image_path,
        "photos": len(truth),
        "words": len(ious),
        "characters": sum(len(sample.characters or ()) for sample in truth),
        "mean_iou": float(ious.mean()),
        "f_measure": evaluate(truth, list(found.values())).f_measure,
    }
