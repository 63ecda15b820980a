"""The whole flow on synthetic scenes: labels, cache, reconstruction, score and picture."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mt_labels.build import build_cache
from mt_labels.cache import open_cache
from mt_labels.evaluation import evaluate
from mt_labels.inference.reconstruction import reconstruct
from mt_labels.io.images import rescale
from mt_labels.results import Result
from mt_labels.runtime.progress import Progress
from mt_labels.sample import Sample
from mt_labels.synth import load_materials, write_scenes
from mt_labels.synth.vocabulary import WORDS

from .photo_sheet import sheet_of_photo
from .sheet import best_ious, check_destination

_SCENES = 16
_SEED = 49


@dataclass(frozen=True, repr=False)
class Demo(Result):
    scenes: Path
    cache: Path
    sheet: Path
    photo: Path
    """Another scene, to try commands on."""
    photos: int
    words: int
    characters: int
    mean_iou: float
    f_measure: float


def run_demo(out: str | Path, *, progress: Progress | None = None) -> Demo:
    """Write ``scenes``, ``cache.zarr`` and ``sheet.png`` into ``out``; return paths and scores."""
    step = progress or (lambda done, total: None)
    scenes, cached = Path(out, "scenes"), Path(out, "cache.zarr")
    picture = check_destination(Path(out, "sheet.png"))
    step(0, 4)
    words = [case(word) for word in WORDS if len(word) > 3 for case in (str.upper, str.title)]
    materials = replace(load_materials(), words=words)
    truth = write_scenes(scenes, _SCENES, seed=_SEED, size=(480, 640), materials=materials)
    step(1, 4)
    build_cache(scenes, cached, workers=1)
    step(2, 4)
    cache, found = open_cache(cached), {}
    for item in cache:
        polygons = reconstruct(item.center_mask, cache.settings.mu, cache.settings.stride).polygons
        found[item.name] = Sample(item.name, rescale(polygons, item.size, item.original_size))
    ious = np.concatenate([best_ious(s.polygons, found[s.name].polygons) for s in truth])
    step(3, 4)
    photo = Path(str(truth[0].image_path))
    sheet_of_photo(photo, cached).save(picture)
    step(4, 4)
    return Demo(
        scenes=scenes,
        cache=cached,
        sheet=picture,
        photo=Path(str(truth[1].image_path)),
        photos=len(truth),
        words=len(ious),
        characters=sum(len(sample.characters or ()) for sample in truth),
        mean_iou=float(ious.mean()),
        f_measure=evaluate(truth, list(found.values())).f_measure,
    )
