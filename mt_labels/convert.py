"""Any source, written in another tool's format."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack

from mt_labels.dataset import Dataset
from mt_labels.errors import InputError
from mt_labels.formats.registry import FORMATS, format_name
from mt_labels.formats.write.writing import write_labels
from mt_labels.io.files import Packed, StrPath, ZipMember
from mt_labels.io.output import Draft, output_folder
from mt_labels.phrases import some
from mt_labels.results import Result
from mt_labels.runtime.progress import Progress
from mt_labels.sources import Selection, Source, read_dataset
from mt_labels.sources.assign import require_splits
from mt_labels.splits import split_validation


@dataclass(frozen=True, eq=False, repr=False)
class Written(Result, Sequence[str]):
    """What was written. As a sequence, it is its ``notes``."""

    out: Path
    format: str
    photos: int
    instances: int
    splits: Mapping[str, Mapping[str, int]]
    """Photos, instances and ignored ones, by split."""
    empty: Sequence[str]
    """Photos with no instance."""
    notes: Sequence[str]
    """Each thing that the format cannot hold."""
    remarks: Sequence[str]
    """What reading guessed or left out."""

    @classmethod
    def of(cls, dataset: Dataset, out: StrPath, format: str, notes: Sequence[str]) -> "Written":
        counts = dataset.to_dict()
        empty = [sample.name for sample in dataset if not sample.polygons]
        totals = counts["photos"], counts["instances"], counts["splits"]
        return cls(Path(out), format, *totals, empty, notes, dataset.remarks())

    def __len__(self) -> int:
        return len(self.notes)

    def __getitem__(self, index: Any) -> Any:
        return self.notes[index]

    def to_dict(self) -> dict[str, Any]:
        report = super().to_dict()
        return report | {"notes": [*self.notes, *report.pop("remarks")]}


def write_dataset(
    source: Source,
    out: StrPath,
    format: str,
    *,
    copy_photos: bool = False,
    decimals: int = 4,
    val_share: float | None = None,
    seed: int = 0,
    overwrite: bool = False,
    progress: Progress | None = None,
    **reading: Unpack[Selection],
) -> Written:
    """Write labels or detections into the folder ``out``, with a folder for each split.

    What an earlier call wrote there is replaced as a whole, and no other file ever is.

    Args:
        out: For a format of one file, this may also be that file's name.
        copy_photos: Copy the photos into ``images`` beside the labels. Otherwise the labels
            point to where the photos are.
        decimals: Coordinates are rounded to this many places.
        val_share: About this share of the training or unsplit photos become ``val``.
        overwrite: Also write into a folder that holds other things.
        reading: As in `read_dataset`.
    """
    format, out = format_name(format, writing=True), Path(out)
    target, dataset = FORMATS[format], read_dataset(source, **reading)
    assert target.writer
    if val_share:
        require_splits(dataset)
        dataset = replace(dataset, samples=split_validation(dataset, val_share, seed))
    one_file = not target.per_photo and out.suffix.lower() == Path(target.writer.file).suffix
    file = out.name if one_file and not out.is_dir() else None
    folder = out.parent if file else out
    with label_output(dataset, folder, "convert", overwrite=overwrite, file=file) as draft:
        options: dict[str, Any] = {"copy_photos": copy_photos, "decimals": decimals}
        notes = write_labels(dataset, draft, format, file=file, progress=progress, **options)
    noted = replace(dataset, notes=[*dataset.notes, *_about_photos(dataset, format, copy_photos)])
    return Written.of(noted, out, format, notes)


def label_output(
    dataset: Dataset,
    out: StrPath,
    command: str,
    *,
    overwrite: bool = False,
    file: str | None = None,
) -> AbstractContextManager[Draft]:
    """The output folder of something that is made from the set."""
    labels = [Path(path) for path in dict.fromkeys(s.label_path for s in dataset) if path]
    ends = labels[:1] + labels[-1:]
    place = Path(out, file or "").resolve()
    if any(place in (path.resolve(), path.resolve().parent) for path in ends):
        raise InputError(f"{Path(out, file or '')} is the source itself; choose another --out")
    sources = source_files(dataset)
    return output_folder(
        out, command, overwrite=overwrite, sources=sources, made_from=ends, file=file
    )


def source_files(dataset: Dataset) -> Iterator[StrPath]:
    """The label files and photos of a set, which no output may replace."""
    for sample in dataset:
        photo = sample.image_path
        photo = photo.archive if isinstance(photo, ZipMember) else photo
        yield from (path for path in (sample.label_path, photo) if isinstance(path, str | Path))


def _about_photos(dataset: Dataset, format: str, copied: bool) -> Iterator[str]:
    missing = [sample.name for sample in dataset if sample.image_path is None]
    if missing:
        yield (
            f"photos not found, whose labels are written without them: {len(missing):,} "
            f"({some(missing)})"
        )
    packed = any(isinstance(sample.image_path, Packed) for sample in dataset)
    if not copied and len(missing) < len(dataset) and (packed or format == "icdar"):
        yield "these labels cannot say where their photos are; read them with --images"
