"""A whole set in another format, with an account of what did not come along."""

from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files import ZipMember
from ..sample import Dataset
from ..splits import split_validation
from .benchmarks import locate
from .registry import format_name
from .writing import write_dataset


def destination(source: str, format: str, out: Path | None, *, root: Path | None = None) -> Path:
    """Where a conversion goes: by default a new folder in the current one, and never the source."""
    path = locate(source, root)[0].resolve()
    name = format_name(format, writing=True)
    out = out or Path(f"{path.stem if path.is_file() else path.name}-{name}")
    if out.resolve() == path:
        raise InputError(f"{out} is the source itself; choose another --out")
    return out


def convert_dataset(
    dataset: Dataset,
    out: Path,
    format: str,
    *,
    val_share: float = 0.0,
    seed: int = 0,
    copy_photos: bool = True,
    decimals: int = 4,
    overwrite: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> dict[str, Any]:
    """Write the dataset, after holding out ``val_share`` of its training photos, and report."""
    format = format_name(format, writing=True)
    samples = split_validation(dataset, val_share, seed) if val_share else list(dataset)
    notes = write_dataset(
        samples,
        out,
        format,
        copy_photos=copy_photos,
        decimals=decimals,
        overwrite=overwrite,
        progress=progress,
    )
    splits: dict[str, Counter[str]] = defaultdict(Counter)
    for sample in samples:
        splits[sample.split or "none"].update(
            photos=1, instances=len(sample.polygons), ignored=int(sample.ignore.sum())
        )
    if missing := [sample.name for sample in samples if sample.image_path is None]:
        notes.append(f"photos not found, whose labels are written without them: {_some(missing)}")
    zipped = any(isinstance(sample.image_path, ZipMember) for sample in samples)
    if not copy_photos and len(missing) < len(samples) and (zipped or format == "icdar"):
        notes.append("these labels cannot say where their photos are; read them with --images")
    if dataset.unlabelled:
        notes.append(f"photos without labels, left out: {_some(list(dataset.unlabelled))}")
    if dataset.passed_over:
        notes.append(f"files not read as labels: {_some(list(dataset.passed_over))}")
    return {
        "from": dataset.format,
        "to": format,
        "out": str(out),
        "photos": len(samples),
        "instances": sum(counts["instances"] for counts in splits.values()),
        "splits": {name: dict(counts) for name, counts in splits.items()},
        "skipped": list(map(str, dataset.problems)),
        "notes": notes,
    }


def _some(names: list[str]) -> str:
    return f"{len(names):,} ({', '.join(names[:3])}{', ...' if len(names) > 3 else ''})"
