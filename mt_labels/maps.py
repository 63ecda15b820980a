"""Center-mask maps, from a cache or from anyone's .npy and .png files, turned into detections."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from .arrays import Array, Size
from .cache import Cache
from .errors import InputError
from .images import photo_size, rescale
from .limits import MAX_PIXELS, check_settings
from .reconstruction import reconstruct
from .sample import Sample

MAP_SUFFIXES = (".npy", ".png")


def find_maps(paths: Sequence[Path]) -> dict[str, Path]:
    """Map files by name: the file's stem, after its path within the folder that was given."""
    maps: dict[str, Path] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such cache, map or folder")
        folder, files = (path, sorted(path.rglob("*"))) if path.is_dir() else (path.parent, [path])
        found = [
            (file.relative_to(folder).with_suffix("").as_posix(), file)
            for file in files
            if file.suffix.lower() in MAP_SUFFIXES and file.is_file()
            if not any(
                part.startswith((".", "__MACOSX")) for part in file.relative_to(folder).parts
            )
        ]
        if not found:
            raise InputError(f"{path}: neither a cache, a .npy or .png map, nor a folder of maps")
        for name, file in found:
            if not maps.setdefault(name, file).samefile(file):
                raise InputError(f"{maps[name]} and {file} are both maps of {name}; give only one")
    return maps


def read_map(path: Path) -> Array:
    """The (H, W) values of a .npy or .png file, in the type that they were saved in."""
    values = _read_npy(path) if path.suffix.lower() == ".npy" else _read_png(path)
    shape = values.shape
    while values.ndim > 2 and 1 in (values.shape[0], values.shape[-1]):
        values = values[0] if values.shape[0] == 1 else values[..., 0]
    if values.ndim != 2 or values.size == 0:
        raise InputError(f"{path}: the shape is {shape}; save one (H, W) map in each file")
    if values.size > MAX_PIXELS:
        raise InputError(f"{path}: the shape {shape} is over the limit of 250 megapixels")
    if values.dtype.kind not in "biuf":
        raise InputError(f"{path}: a map must hold real numbers, not {values.dtype}")
    return np.array(values)


def reconstruct_all(
    source: Cache | Mapping[str, Path],
    *,
    mu: float | None = None,
    stride: int | None = None,
    threshold: float = 0.5,
    min_score: float = 0.0,
    rectangles: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> list[Sample]:
    """A sample of scored polygons for each center mask of a cache, or each file of `find_maps`.

    A cache brings its own ``mu`` and ``stride``, and gives the original photos' coordinates.
    Files default to 0.5 and 1, and give map cells times ``stride``.
    """
    if isinstance(source, Cache):
        built = source.settings
        if mu not in (None, built.mu) or stride not in (None, built.stride):
            raise InputError(
                f"{source.path} was built with mu {built.mu} and stride {built.stride}, and only "
                "those give its polygons back; leave out --mu and --stride"
            )
        mu, stride = built.mu, built.stride
    mu, stride = 0.5 if mu is None else mu, 1 if stride is None else stride
    check_settings(mu, stride)
    samples = []
    maps = _cached(source) if isinstance(source, Cache) else _saved(source, stride)
    for photo, size, values in maps:
        found = reconstruct(
            values, mu, stride, threshold=threshold, min_score=min_score, rectangles=rectangles
        )
        polygons = rescale(found.polygons, size, photo.size or size)
        samples.append(replace(photo, polygons=polygons, scores=found.scores))
        if progress:
            progress(len(samples), len(source))
    return samples


def _cached(cache: Cache) -> Iterator[tuple[Sample, Size, Array]]:
    """For each map: its photo without labels, the size that it stands for, and its values."""
    for cached in cache:
        labels = cached.labels()
        photo = Sample(
            labels.name,
            [],
            split=labels.split,
            image_path=labels.image_path,
            size=labels.size,
            upright=labels.upright,
        )
        yield photo, cached.size, cached.center_mask


def _saved(maps: Mapping[str, Path], stride: int) -> Iterator[tuple[Sample, Size, Array]]:
    for name, values in _probabilities(maps):
        size = (values.shape[0] * stride, values.shape[1] * stride)
        yield Sample(name, [], size=size), size, values


def _probabilities(maps: Mapping[str, Path]) -> Iterator[tuple[str, Array]]:
    """Each map from 0 to 1.

    Whole numbers up to 1 are either a mask or a very faint picture. The other maps tell which.
    """
    undecided, pictures = [], False
    for name, path in maps.items():
        values = read_map(path)
        whole = values.dtype.kind in "iu"
        if whole and values.max() == 1:
            undecided.append(name)
            continue
        pictures |= whole and bool(values.any())
        yield name, _scaled(values, path, whole)
    for name in undecided:
        yield name, _scaled(read_map(maps[name]), maps[name], pictures)


def _scaled(values: Array, path: Path, picture: bool) -> Array:
    top = 1 if not picture else 0xFFFF if values.dtype == np.uint16 else 0xFF
    low, high = values.min(), values.max()
    if not (low >= -0.001 and high <= top + 0.001):
        raise InputError(
            f"{path}: the values run from {low:g} to {high:g}, but must be from 0 to {top}; "
            "apply a sigmoid to logits, and save maps from 0 to 255 as uint8"
        )
    return values.astype(np.float32) / top


def _read_npy(path: Path) -> Array:
    try:
        # Mapped, so that a header's shape is checked before any memory is taken for it.
        return np.lib.format.open_memmap(path, mode="r")
    except Exception as error:  # numpy passes on whatever its header parser raises.
        raise InputError(f"{path}: not a .npy file of numbers ({error})") from None


def _read_png(path: Path) -> Array:
    photo_size(path)
    data = np.frombuffer(path.read_bytes(), np.uint8)
    values: Array | None = cv2.imdecode(data, cv2.IMREAD_UNCHANGED)
    if values is None:
        raise InputError(f"{path}: the map is truncated or damaged")
    if values.ndim == 2:
        return values
    grey, alpha = values[..., 0], values[..., 3:]
    if (values[..., 1:3] != grey[..., None]).any() or (alpha != np.iinfo(values.dtype).max).any():
        raise InputError(f"{path}: the map has colour or transparency; save it as plain greyscale")
    return grey
