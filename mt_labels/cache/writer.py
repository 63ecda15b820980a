"""Writing a cache: cut the photos into runs, make each run's parts, then swap in the manifest."""

import hashlib
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

from mt_labels.dataset import Dataset
from mt_labels.errors import CacheError, InputError, LabelError, Problem, WorkerError
from mt_labels.io.files import ZipMember, shown
from mt_labels.outcome import count_outcomes
from mt_labels.results import plain
from mt_labels.runtime.pool import core_count, map_in_processes
from mt_labels.runtime.progress import Progress
from mt_labels.sample import Sample

from .cluster import map_on_cluster
from .job import Job, Result, pack_job, run_job, run_packed
from .lock import lock
from .manifest import MARKER_KEY, Manifest, Settings, check_writable, read_manifest, write_manifest
from .parts import PART_NAME
from .places import own_folders
from .reader import Cache
from .store import DRAFT, PARTS, Folder, Store
from .summary import Summary

PART_PHOTOS = 128
"""Photos in an average part. Parts have from half to twice as many."""
_PART_PIXELS = 128 * 1024**2
Resplit = Callable[[Cache], list[str | None]]
"""Gives each photo its split, once the photos can be compared without reading them again."""


def write_cache(
    data: Dataset,
    store: Store,
    settings: Settings,
    *,
    skip_bad: bool,
    workers: int | None,
    scheduler: str | None,
    progress: Progress | None,
    resplit: Resplit | None,
) -> Summary:
    """The work of `build_cache`, once the source is read."""
    runs = _runs(data, settings.short_side)
    check_writable(store)
    workers = workers or core_count()
    processes = max(1, min(workers, len(runs)))
    template = Job(
        store,
        settings,
        samples=(),
        number=0,
        anchor="",
        own_folders=(),
        earlier=(),
        skip_bad=skip_bad,
        check_only=bool(data.problems) and not skip_bad,
        threads=1 if scheduler else workers // processes,
    )
    report = progress or (lambda done, total: None)
    is_new = isinstance(store, Folder) and not Path(store.root).exists()
    try:
        with lock(store) as confirm:
            try:
                results, done = [Result(number) for number in range(len(runs))], 0
                report(done, len(data))
                with closing(_run(_jobs(template, data, runs), processes, scheduler)) as finished:
                    for result in finished:
                        results[result.number] = result
                        done += len(runs[result.number])
                        report(done, len(data))
                return _commit(store, settings, data, results, skip_bad, resplit, confirm)
            finally:
                if is_new and store.names(PARTS) == ["zarr.json"]:
                    _remove_marker(store)
    except WorkerError as error:
        raise CacheError(f"{store.root}: {error}") from None
    except OSError as error:
        raise CacheError(
            f"cannot write {store.root}: {error.strerror or error}. Any earlier cache there is "
            "whole. Fix the cause, then run the same command again to resume."
        ) from error


def _run(
    jobs: Iterator[Job], processes: int, scheduler: str | None
) -> Generator[Result, None, None]:
    if scheduler:
        yield from map_on_cluster(run_packed, map(pack_job, jobs), scheduler)
    elif processes > 1:
        yield from map_in_processes(run_packed, map(pack_job, jobs), processes)
    else:
        yield from map(run_job, jobs)


def _runs(samples: Sequence[Sample], short_side: int) -> list[range]:
    """Runs of photos that begin where a name's hash says so.

    Adding or removing a photo then leaves the other runs as they were.
    """
    half = max(1, min(PART_PHOTOS, _PART_PIXELS // short_side**2) // 2)
    starts: list[int] = []
    seen = set()
    for index, sample in enumerate(samples):
        if (sample.split, sample.name) in seen:
            where = f"the {sample.split} split" if sample.split else "the samples"
            raise InputError(f"two photos of {where} are named {sample.name}; rename one")
        seen.add((sample.split, sample.name))
        length = index - starts[-1] if starts else 4 * half
        if length >= 4 * half or (length >= half and int(_anchor(sample), 16) % half == 0):
            starts.append(index)
    return [range(*ends) for ends in pairwise([*starts, len(samples)])]


def _anchor(sample: Sample) -> str:
    return hashlib.sha256(ascii(sample.name).encode()).hexdigest()[:12]


def _jobs(template: Job, data: Dataset, runs: Sequence[range]) -> Iterator[Job]:
    existing = defaultdict(list)
    for name in sorted(filter(PART_NAME.fullmatch, template.store.names(PARTS))):
        existing[name.split("-")[1]].append(name)
    # Where the cuts have moved, the last manifest still tells which parts hold a run's photos.
    homes: dict[str, dict[str, Any]] = {}
    with suppress(CacheError):
        last = read_manifest(template.store)
        places = (part for part in last.parts for _ in range(part["count"]))
        homes = dict(zip(last.names, places, strict=True))
        del last
    # The longest go first, so that all workers finish together.
    for number, run in sorted(enumerate(runs), key=lambda pair: -len(pair[1])):
        given = [data[index] for index in run]
        samples = list(map(_absolute, given))
        own = own_folders(current=any(map(_is_relative, given)))
        anchor = _anchor(samples[0])
        held = Counter(
            homes[sample.name][kind]
            for sample in samples
            if sample.name in homes
            for kind in ("photos", "labels")
        )
        earlier = dict.fromkeys([*existing[anchor], *(name for name, _ in held.most_common(8))])
        yield replace(
            template,
            number=number,
            own_folders=own,
            samples=samples,
            anchor=anchor,
            earlier=list(earlier),
        )


def _is_relative(sample: Sample) -> bool:
    """Whether the user named the sample's files from the current folder."""
    paths = (sample.label_path, sample.image_path)
    return not all(os.path.isabs(str(path)) for path in paths if path)


def _absolute(sample: Sample) -> Sample:
    """Workers may be in another folder."""
    photo = sample.image_path
    if isinstance(photo, ZipMember):
        photo = replace(photo, archive=photo.archive.absolute())
    elif isinstance(photo, Path):
        photo = photo.absolute()
    return sample if photo is sample.image_path else replace(sample, image_path=photo)


def _commit(
    store: Store,
    settings: Settings,
    data: Dataset,
    results: Sequence[Result],
    skip_bad: bool,
    resplit: Resplit | None,
    confirm: Callable[[], None],
) -> Summary:
    problems = [*data.problems, *(problem for result in results for problem in result.problems)]
    if problems and not skip_bad:
        raise LabelError(problems, "Fix these, or give --skip-bad to build without those photos.")
    names = [name for result in results for name in result.names]
    if not names:
        if problems:
            raise LabelError(problems, "No usable photo is left, so there is nothing to build.")
        raise InputError("there is no labelled photo, so there is nothing to build")
    splits = [split for result in results for split in result.splits]
    parts = [{**result.parts, "count": len(result.names)} for result in results if result.parts]
    wanted = {name for result in results for name in result.parts.values()}
    confirm()
    present = set(store.names(PARTS))
    if not wanted <= present:
        raise CacheError(
            f"the workers' parts are not in {store.root}. Give --out a place that all workers "
            "share, such as a network folder or an s3:// URL."
        )
    summary = _summarise(settings, data, results, splits, problems)
    manifest = Manifest(settings, parts, names, splits, summary.to_dict(), plain(data.attributes))
    if resplit:
        manifest = replace(manifest, splits=resplit(Cache(store, manifest)))
        summary = _summarise(settings, data, results, manifest.splits, problems)
    stored = replace(summary, photos_made=0, targets_made=0).to_dict()
    confirm()
    write_manifest(store, replace(manifest, summary=stored))
    # The new cache stands. Whatever cannot be removed now is removed by the next build.
    with suppress(OSError, CacheError):
        for name in present - wanted:
            if PART_NAME.fullmatch(name) or DRAFT.fullmatch(name):
                confirm()
                store.remove(f"{PARTS}/{name}")
    return summary


def _summarise(
    settings: Settings,
    data: Dataset,
    results: Sequence[Result],
    splits: Sequence[str | None],
    skipped: list[Problem],
) -> Summary:
    counts = sum((result.counts for result in results), Counter())
    outcomes = sum((result.outcomes for result in results), Counter())
    starts = accumulate((len(result.names) for result in results), initial=0)
    return Summary(
        settings=settings,
        format=None if data.format == "samples" else data.format,
        photos=len(splits),
        splits=dict(Counter(filter(None, splits))),
        negatives=counts["negatives"],
        instances=outcomes.total(),
        outcomes=count_outcomes(outcomes.elements()),
        marks=dict(sum((result.marks for result in results), Counter())),
        characters=counts["characters"],
        mined_characters=counts["mined_characters"],
        split_masks=[
            {
                "photo": result.names[row],
                "split": splits[start + row],
                "instance": instance,
                "pieces": pieces,
            }
            for result, start in zip(results, starts, strict=False)
            for row, instance, pieces in result.split_masks
        ],
        unlabelled=list(map(shown, data.unlabelled)),
        skipped=[replace(problem, file=shown(problem.file)) for problem in skipped],
        passed_over=list(map(shown, data.passed_over)),
        classes=dict(sum((result.classes for result in results), Counter()).most_common()),
        model_labelled=counts["model_labelled"],
        notes=list(data.notes),
        skipped_instances=counts["skipped_instances"],
        photos_made=counts["photos_made"],
        targets_made=counts["targets_made"],
    )


def _remove_marker(store: Store) -> None:
    """A failed first build that has nothing to resume from leaves nothing behind."""
    with suppress(OSError):
        store.remove(MARKER_KEY)
        Path(store.root, PARTS).rmdir()
