"""Mining a whole label set or cache into a folder of TextFuseNet's COCO."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ..arrays import Image
from ..errors import InputError, LabelError, Problem
from ..evaluation.sources import Source, opened, samples
from ..files import ZipMember
from ..folders import claim_folder
from ..formats import write_dataset
from ..formats.coco import read_results
from ..images import encode_image, photo_size, read_image, resize
from ..sample import Sample
from .candidates import Propose, propose_for, result_ids, save_candidates
from .photo import Rules, mine_sample
from .report import check_truth, score_against_truth, summarise


def mine_dataset(
    source: Source,
    candidates: str | Path | Propose,
    out: str | Path,
    *,
    rules: Rules | None = None,
    hide_characters: bool = False,
    save: str | Path | None = None,
    progress: Callable[[int, int], None] | None = None,
    **reading: Any,
) -> dict[str, Any]:
    """Mine every photo of a label set or cache, write the result into ``out``, and report.

    ``candidates`` is a file of COCO results, or a model's `Propose`, whose candidates ``save``
    stores as such a file. ``hide_characters`` mines as if there were no true characters, and scores
    the result against them. ``reading`` goes to `read_dataset`.
    """
    rules, out = rules or Rules(), Path(out)
    held = opened(source, **reading)
    labels, cached = samples(held), hasattr(held, "labels")
    if not labels:
        raise InputError("there are no labelled photos to mine")
    if hide_characters:
        check_truth(labels)
    if callable(candidates):
        ids = result_ids(labels, Path(save)) if save else []
        if not cached:
            _check_photos(labels)
    elif save:
        raise InputError("--save-candidates stores a model's candidates; use it with --model")
    else:
        found = read_results(candidates, labels)
    claim_folder(out, "mine")

    mined, proposed = [], []
    for row, sample in enumerate(labels):
        if callable(candidates):
            image = held[row].image if cached else _read(sample)
            results = propose_for(candidates, image, sample.size or image.shape[:2], rules.alphabet)
            proposed += [results] if save else []
        else:
            results = found[row]
        words = replace(sample, characters=None) if hide_characters else sample
        columns = results.polygons, results.scores, results.categories
        mined.append(mine_sample(words, *columns, masks=results.masks, rules=rules))
        if progress:
            progress(row + 1, len(labels))
    if save:
        save_candidates(Path(save), ids, proposed)

    done = [replace(s, characters=m.characters) for s, m in zip(labels, mined, strict=True)]
    if cached:
        done = list(_with_photos(done, held, out))
    zipped = any(isinstance(sample.image_path, ZipMember) for sample in done)
    notes = write_dataset(done, out, "coco", copy_photos=zipped, overwrite=True)
    if problems := getattr(held, "problems", ()):
        notes += [f"left out: {problem}" for problem in problems]
    truth = score_against_truth(labels, mined, rules.alphabet) if hide_characters else None
    return {"out": out, **summarise(mined), "truth": truth, "notes": notes}


def _read(sample: Sample) -> Image:
    assert sample.image_path
    return read_image(sample.image_path, upright=sample.upright)


def _check_photos(labels: Sequence[Sample]) -> None:
    """All the photos that would stop the model, before it has run for an hour."""
    problems = []
    for sample in labels:
        try:
            if sample.image_path is None:
                raise InputError(f"the photo {sample.name} was not found")
            size = photo_size(sample.image_path, upright=sample.upright)
            if tuple(sample.size or size) != size:
                raise InputError(f"{sample.image_path} is not of the size that its labels give")
        except InputError as error:
            problems.append(Problem(sample.label_path or sample.name, str(error)))
    if problems:
        raise LabelError(problems, "The model needs every photo; name their folder with --images.")


def _with_photos(done: Sequence[Sample], cache: Sequence[Any], out: Path) -> Iterator[Sample]:
    """A cache may have outlived its source. Its own copy of the photo then stands in."""
    for sample, item in zip(done, cache, strict=True):
        try:
            there = sample.image_path and photo_size(sample.image_path, upright=sample.upright)
        except InputError:
            there = None
        if there == sample.size:
            yield sample
            continue
        parts = (quote(part or "", safe=" ").replace("..", "_") for part in (item.split, item.name))
        folder, name = parts
        path = out / folder / "images" / f"{name}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encode_image(resize(item.image, item.original_size), ".jpg"))
        yield replace(sample, image_path=path, upright=False)
