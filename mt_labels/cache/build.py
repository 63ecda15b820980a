"""Building: cut the photos into runs, make each run's parts, then swap in the manifest."""

import hashlib
import operator
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from ..errors import CacheError, InputError, LabelError, Problem
from ..files import ZipMember
from ..limits import MAX_PIXELS, check_settings
from ..outcome import count_outcomes
from ..sample import Dataset, Sample
from ..splits import split_validation
from .job import Job, Result
from .lock import lock
from .manifest import MARKER_KEY, Manifest, Settings, check_writable, read_manifest, write_manifest
from .parts import PART_NAME
from .store import PARTS, Folder, Location, Store, open_store
from .summary import Summary
from .workers import cluster_runner, core_count, local_runner

PART_PHOTOS = 128
"""Photos in an average part. Parts have from half to twice as many."""
_PART_PIXELS = 128 * 1024**2
_DRAFT = re.compile("draft-[0-9a-f]{32}")


def build_cache(
    dataset: Sequence[Sample],
    out: Location,
    *,
    short_side: int | None = None,
    mu: float = 0.5,
    stride: int = 1,
    val_share: float | None = None,
    seed: int = 0,
    workers: int | None = None,
    skip_bad: bool = False,
    scheduler: str | None = None,
    storage_options: Mapping[str, Any] | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Summary:
    """Write the samples' photos, labels and targets to a cache at a path or fsspec URL.

    An earlier cache there stays whole until the new one is, and whatever is unchanged is reused.
    Bad photos, and the problems of a `Dataset`, raise one `LabelError` that lists them all, unless
    ``skip_bad``. ``workers`` local processes do the work (default: one a core), or else the Dask
    cluster at ``scheduler``, whose workers must see the photos and ``out`` under the same paths.
    ``val_share`` of the training or unsplit photos, picked by name and ``seed``, become ``val``.
    """
    if isinstance(dataset, str | Path):
        raise InputError(f"build_cache takes samples: give it read_dataset({str(dataset)!r})")
    if workers is not None and workers < 1:
        raise InputError(f"workers must be at least 1, not {workers}")
    data = dataset if isinstance(dataset, Dataset) else Dataset(dataset, "")
    settings = _settings(data, short_side, mu, stride)
    if val_share is not None:
        data = replace(data, samples=split_validation(data, val_share, seed))
    runs = _runs(data, settings.short_side)
    store = open_store(out, storage_options)
    check_writable(store)
    workers = workers or core_count()
    processes = max(1, min(workers, len(runs)))
    template = Job(
        store,
        settings,
        samples=(),
        anchor="",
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
                results, done = [Result()] * len(runs), 0
                report(done, len(data))
                with cluster_runner(scheduler) if scheduler else local_runner(processes) as run:
                    for number, result in run(_jobs(template, data, runs)):
                        results[number] = result
                        done += len(runs[number])
                        report(done, len(data))
                return _commit(store, settings, data, results, skip_bad, confirm)
            finally:
                if is_new and store.names(PARTS) == ["zarr.json"]:
                    _remove_empty(store)
    except OSError as error:
        raise CacheError(
            f"cannot write {store.root}: {error.strerror or error}. Any earlier cache there is "
            "whole. Fix the cause, then run the same command again to resume."
        ) from error


def _settings(data: Dataset, short_side: int | None, mu: float, stride: int) -> Settings:
    check_settings(mu, stride)
    if short_side is None:
        from ..formats import default_short_side

        short_side = default_short_side(data)
    if short_side < 1 or short_side**2 > MAX_PIXELS:
        raise InputError(
            f"the short side must be at least 1 and within the limit of 250 megapixels, "
            f"not {short_side}"
        )
    return Settings(operator.index(short_side), float(mu), int(stride))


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


def _jobs(template: Job, data: Dataset, runs: Sequence[range]) -> Iterator[tuple[int, Job]]:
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
        samples = [_absolute(data[index]) for index in run]
        anchor = _anchor(samples[0])
        held = Counter(
            homes[sample.name][kind]
            for sample in samples
            if sample.name in homes
            for kind in ("photos", "labels")
        )
        earlier = dict.fromkeys([*existing[anchor], *(name for name, _ in held.most_common(8))])
        yield number, replace(template, samples=samples, anchor=anchor, earlier=list(earlier))


def _absolute(sample: Sample) -> Sample:
    """Workers, and the cache's later readers, may be in another folder."""
    photo = sample.image_path
    if isinstance(photo, ZipMember):
        photo = replace(photo, archive=photo.archive.absolute())
    elif photo is not None:
        photo = Path(photo).absolute()
    return sample if photo is sample.image_path else replace(sample, image_path=photo)


def _commit(
    store: Store,
    settings: Settings,
    data: Dataset,
    results: Sequence[Result],
    skip_bad: bool,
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
    summary = _summarise(settings, data, results, splits, problems)
    parts = [{**result.parts, "count": len(result.names)} for result in results if result.parts]
    wanted = {name for result in results for name in result.parts.values()}
    present = set(store.names(PARTS))
    confirm()
    if not wanted <= present:
        raise CacheError(
            f"the workers' parts are not in {store.root}. Give --out a place that all workers "
            "share, such as a network folder or an s3:// URL."
        )
    stored = replace(summary, photos_made=0, targets_made=0).to_dict()
    write_manifest(store, Manifest(settings, parts, names, splits, stored))
    # The new cache stands. Whatever cannot be removed now is removed by the next build.
    with suppress(OSError, CacheError):
        for name in present - wanted:
            if PART_NAME.fullmatch(name) or _DRAFT.fullmatch(name):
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
    return Summary(
        settings=settings,
        format=data.format or None,
        photos=len(splits),
        splits=dict(Counter(filter(None, splits))),
        negatives=counts["negatives"],
        instances=outcomes.total(),
        outcomes=count_outcomes(outcomes.elements()),
        marks=dict(sum((result.marks for result in results), Counter())),
        characters=counts["characters"],
        mined_characters=counts["mined_characters"],
        split_masks=[place for result in results for place in result.split_masks],
        unlabelled=list(map(str, data.unlabelled)),
        skipped=skipped,
        passed_over=list(map(str, data.passed_over)),
        skipped_instances=counts["skipped_instances"],
        photos_made=counts["photos_made"],
        targets_made=counts["targets_made"],
    )


def _remove_empty(store: Store) -> None:
    """A failed first build that has nothing to resume from leaves nothing behind."""
    with suppress(OSError):
        store.remove(MARKER_KEY)
        Path(store.root, PARTS).rmdir()
        Path(store.root).rmdir()
