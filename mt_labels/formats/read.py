"""From a folder, file, zip or benchmark's name to samples."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from mt_labels.dataset import Dataset, joined_attributes, no_such_split
from mt_labels.errors import InputError, NoLabelsError
from mt_labels.io.files import StrPath, as_file
from mt_labels.names import LABEL_SUFFIXES
from mt_labels.pairing import NameIndex
from mt_labels.phrases import counted, some
from mt_labels.sample import OnDemand, Sample
from mt_labels.split_names import guessed_splits

from .discovery.benchmarks import benchmark_in, locate, not_found, settings_of
from .discovery.foreign import WHAT_WE_READ
from .discovery.merge import give_names, join_records
from .discovery.scan import Scan
from .record import Options, Record, collector_paused
from .registry import FORMATS, format_name


@collector_paused()
def read_labels(
    path: StrPath,
    format: str | None = None,
    split: str | None = None,
    *,
    root: StrPath | None = None,
    images: StrPath | None = None,
    encoding: str = "utf-8-sig",
    unit: str = "word",
    detections: bool = False,
    truth: Sequence[Sample] = (),
) -> Dataset:
    """The labels in some files, with each unusable place among the ``problems``.

    The options are those of `read_dataset`, which is the way in for all other code.
    """
    place, benchmark = locate(path, root)
    format = format and format_name(format)
    scan = Scan(place, format, encoding, Options(detections, truth=truth, unit=unit))
    if not (scan.records or scan.formats or scan.empty):
        raise not_found(benchmark, str(place.absolute())) if benchmark else _no_labels(scan, format)
    # Detections lie on the truth's photos. A namesake nearby would only lend a wrong size.
    if images is not None or not (detections and len(truth)):
        scan.find_photos(images, truth)
    records = join_records(_of_split(scan.records, split, place), place)
    give_names(records)
    _measure([record for record in records if record.relative], truth)

    formats = sorted({record.format for record in records if record.format} or scan.formats)
    implied = (FORMATS[name].benchmark for name in formats)
    named = benchmark_in(records[0].file.path) if records else None
    benchmark = benchmark or next(filter(None, implied), named)
    good = [record for record in records if not record.problems]
    samples: Sequence[Sample] = OnDemand(len(good), partial(_sample, good))
    samples = samples if "synthtext" in formats else list(samples)
    about = {id(record.set_attributes): record.set_attributes for record in good}
    return Dataset(
        samples,
        "+".join(formats) or "unknown",
        benchmark,
        [problem for record in records if record.problems for problem in record.located()],
        [] if detections else scan.unlabelled(split),
        scan.passed_over,
        [*_notes(good, scan.outputs), *(f"{file} is empty" for file in scan.empty)],
        joined_attributes(filter(None, about.values())),
        settings_of(benchmark),
        guessed_splits=guessed_splits({record.split_from for record in good if record.split}),
    )


def _no_labels(scan: Scan, format: str | None) -> NoLabelsError:
    if scan.outputs:
        return NoLabelsError(
            f"{scan.path}: no label files here, other than our own output ({some(scan.outputs)}). "
            "To read that, name it"
        )
    if format:
        return NoLabelsError(f"{scan.path}: no label files here in the format {format}")
    return NoLabelsError(
        f"{scan.path}: no label files here. Looked for {', '.join(LABEL_SUFFIXES)}.\n{WHAT_WE_READ}"
    )


def _notes(records: Sequence[Record], outputs: Sequence[str]) -> list[str]:
    origins = Counter((record.split, record.split_from) for record in records if record.split)
    notes = [
        f"split {split}: {counted(count, 'photo')}, by "
        f"{f'the name {origin}' if origin else 'the labels'}"
        for (split, origin), count in origins.items()
    ]
    photos = defaultdict(list)
    for record in records:
        for guess in record.notes:
            photos[guess].append(record.name)
    for guess, names in photos.items():
        everywhere = len(names) == len(records)
        notes.append(
            guess if everywhere else f"{guess} ({counted(len(names), 'photo')}: {some(names)})"
        )
    if outputs:
        notes.append(f"passed over as our own output from this source: {some(outputs)}")
    return notes


def _of_split(records: list[Record], split: str | None, source: Path) -> list[Record]:
    if split is None:
        return records
    if not any(record.split == split for record in records):
        raise no_such_split(source, split, (record.split for record in records))
    # A file too broken to show its split may belong to this one.
    return [
        r for r in records if r.split == split or (r.split is None and r.problems and not r.photo)
    ]


def _measure(records: Sequence[Record], truth: Sequence[Sample]) -> None:
    """Find the sizes that coordinates given as shares need."""
    names = NameIndex.of(truth if records else ())
    for record in records:
        _read_header(record)
        sizes = {truth[row].size for row in names.find(record.name, record.split)}
        record.size = record.size or (sizes.pop() if len(sizes) == 1 else None)
        if record.size is None and record.rows:
            record.fail(
                "the coordinates are shares of the photo's size, but the photo is missing or "
                "unreadable; name its folder with --images"
            )


def _read_header(record: Record) -> None:
    """Take the size from the photo, or tell from the file's size which way up it was labelled."""
    if record.photo is None or record.orientation or (record.size and len(set(record.size)) == 1):
        return
    from mt_labels.io.header import read_header

    with suppress(InputError):
        header = read_header(as_file(record.photo))
        record.orientation = header.orientation
        record.size = record.size or header.size(record.upright)
        if header.size(record.upright) != record.size == header.size(not record.upright):
            record.upright = not record.upright
            frame = "upright picture" if record.upright else "stored pixels"
            record.note(
                f"by the size that they state, labels lie on an EXIF-turned photo's {frame}"
            )


def _sample(records: Sequence[Record], index: int) -> Sample:
    _read_header(records[index])
    return records[index].sample()
