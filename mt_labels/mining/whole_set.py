"""Mining a whole label set or cache into a folder of TextFuseNet's COCO."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from mt_labels.convert import label_output
from mt_labels.errors import InputError, LabelError, Problem
from mt_labels.formats.coco import Results, read_results
from mt_labels.formats.write.writing import write_labels
from mt_labels.frames import check_size, no_photo
from mt_labels.io.files import Packed, StrPath
from mt_labels.io.images import photo_size, read_image
from mt_labels.runtime.progress import Progress, tracked
from mt_labels.sample import Sample
from mt_labels.sources import Reading, Source, read_dataset

from .candidates import Propose, propose_for, result_ids, save_candidates
from .photo import Rules, mine_sample
from .report import Mining, check_truth, score_against_truth, summarise


def mine_dataset(
    source: Source,
    candidates: StrPath | Propose,
    out: StrPath,
    *,
    rules: Rules | None = None,
    hide_characters: bool = False,
    save: StrPath | None = None,
    progress: Progress | None = None,
    **reading: Unpack[Reading],
) -> Mining:
    """Mine every photo of a source, write the result into ``out``, and report.

    ``candidates`` is a file of COCO results, or a model's `Propose`, whose candidates ``save``
    stores as such a file. ``hide_characters`` mines as if there were no true characters, and scores
    the result against them. ``reading`` is as in `read_dataset`.
    """
    rules, labels = rules or Rules(), read_dataset(source, **reading)
    if not labels:
        raise InputError("there are no labelled photos to mine")
    if hide_characters:
        check_truth(labels)
    if callable(candidates):
        ids = result_ids(labels, Path(save)) if save else []
        _check_photos(labels)
        found = (_proposed(candidates, sample, rules) for sample in labels)
    elif save:
        raise InputError("--save-candidates stores a model's candidates; use it with --model")
    else:
        found = (results for results in read_results(candidates, labels))

    with label_output(labels, out, "mine") as draft:
        mined, saved = [], []
        for sample, results in tracked(zip(labels, found, strict=True), len(labels), progress):
            words = replace(sample, characters=None) if hide_characters else sample
            columns = results.polygons, results.scores, results.categories
            mined.append(mine_sample(words, *columns, masks=results.masks, rules=rules))
            saved += [results] if save else []
        if save:
            save_candidates(Path(save), ids, saved)
        done = [replace(s, characters=m.characters) for s, m in zip(labels, mined, strict=True)]
        # Labels cannot point into a zip or a cache.
        packed = any(isinstance(sample.image_path, Packed) for sample in done)
        notes = write_labels(replace(labels, samples=done), draft, "coco", copy_photos=packed)
    truth = score_against_truth(labels, mined, rules.alphabet) if hide_characters else None
    return Mining(Path(out), **summarise(mined), truth=truth, notes=[*notes, *labels.remarks()])


def _proposed(propose: Propose, sample: Sample, rules: Rules) -> Results:
    assert sample.image_path
    image = read_image(sample.image_path, upright=sample.upright)
    return propose_for(propose, image, sample.size or image.shape[:2], rules.alphabet)


def _check_photos(labels: Sequence[Sample]) -> None:
    """All the photos that would stop the model, before it has run for an hour."""
    problems = []
    for sample in labels:
        try:
            if sample.image_path is None:
                raise InputError(no_photo(sample))
            check_size(sample, photo_size(sample.image_path, upright=sample.upright))
        except InputError as error:
            problems.append(Problem(sample.label_path or sample.name, str(error)))
    if problems:
        raise LabelError(problems, "The model needs every photo; name their folder with --images.")
