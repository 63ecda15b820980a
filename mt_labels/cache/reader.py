"""Reading a cache. Nothing is held open, so a reader can be forked, spawned and pickled."""

import copy
import hashlib
import operator
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from mt_labels.arrays import Array, Flags, Floats, Image, Size
from mt_labels.dataset import no_such_split
from mt_labels.errors import CacheError, InputError
from mt_labels.io.files import READ_ERRORS, File, StrPath, file_length, shown
from mt_labels.io.images import decode_image, photo_size, rescale, thumbnail
from mt_labels.names import split_named
from mt_labels.pairing import NameIndex
from mt_labels.phrases import counted
from mt_labels.runtime.progress import Progress
from mt_labels.sample import Characters, Sample

from . import records
from .manifest import MARKER, MARKER_KEY, REPAIR, Settings, read_manifest
from .parts import DamageError, load_part, recent_part
from .places import Places
from .run_lengths import decode_mask
from .store import PARTS, Store, open_store
from .summary import Summary

if TYPE_CHECKING:
    from mt_labels.targets import Targets


@dataclass(frozen=True, eq=False, repr=False)
class CachedSample:
    """One photo at the build size. Each field is read, and checked, when it is first used."""

    name: str
    split: str | None
    settings: Settings
    _store: Store
    _parts: Mapping[str, Any]
    _row: int
    _version: int
    _places: Places

    @cached_property
    def image(self) -> Image:
        return decode_image(self.jpeg)

    @property
    def jpeg(self) -> Array:
        """``image`` still encoded, as uint8, for a decoder of your own."""
        return self._read("jpeg", "photos")

    @cached_property
    def polygons(self) -> list[Floats]:
        """As labelled, never repaired, scaled to ``image``."""
        scale = np.divide(self.size, self.original_size)[::-1]
        return records.split_points(self._read("points") * scale, self._instances[:, 0])

    @property
    def texts(self) -> Sequence[str]:
        return self._info["texts"]

    @cached_property
    def ignore(self) -> Flags:
        """As labelled. ``targets.outcomes`` also tells which polygons could not be used."""
        return self._instances[:, 1] != 0

    @cached_property
    def characters(self) -> Characters | None:
        """Scaled to ``image``."""
        found = records.decode_characters(self._read, self._info)
        if found is None:
            return None
        return replace(found, polygons=rescale(found.polygons, self.original_size, self.size))

    @property
    def size(self) -> Size:
        """(height, width) of ``image``."""
        return tuple(self._info["size"])

    @property
    def original_size(self) -> Size:
        return tuple(self._info["original_size"])

    @cached_property
    def targets(self) -> "Targets":
        return records.decode_targets(self._read, self.size, self.settings)

    @property
    def center_mask(self) -> Array:
        """``targets.center_mask``, without the cost of the rest."""
        return decode_mask(self._read("masks"), 1, self.size, self.settings.stride)

    def labels(self) -> Sample:
        """The sample that was built, in the original photo's coordinates."""
        fields = self._info | self._details
        return records.decode_labels(self._read, fields, self.name, self.split, self._places)

    @property
    def classes(self) -> Sequence[str]:
        return self._details.get("classes") or [""] * len(self.texts)

    @property
    def model_labelled(self) -> Flags:
        return np.array(self._details.get("model_labelled") or [False] * len(self.texts), bool)

    @property
    def upright(self) -> bool:
        """Whether ``image`` is the original's EXIF-turned picture, not its stored pixels."""
        return self._info["upright"]

    @property
    def orientation(self) -> int | None:
        """The original's EXIF orientation. Version 1 did not keep it."""
        return self._details.get("orientation")

    @property
    def source_bytes(self) -> int | None:
        """The length of the original's file. Version 1 did not keep it."""
        return self._details.get("photo_bytes")

    @property
    def digest(self) -> bytes:
        """The SHA-256 of the original's file; in version 1, of ``jpeg``."""
        if self._version == 1:
            return hashlib.sha256(self.jpeg.data).digest()
        return self._read("digest", "photos").tobytes()

    @property
    def thumbnail(self) -> Array:
        """The upright picture as 32 x 32 grey cells, by which copies are told."""
        if self._version == 1:
            return thumbnail(self.jpeg.tobytes())[1]
        return self._read("thumbnail", "photos")

    def is_made_from(self, photo: File) -> bool:
        """Whether the file is there, and has the length or else the size that the original had."""
        try:
            if self.source_bytes is None:
                return photo_size(photo, upright=self.upright) == self.original_size
            return file_length(photo) == self.source_bytes
        except (InputError, KeyError, *READ_ERRORS):
            return False

    def _repr_png_(self) -> bytes:
        """What a notebook shows: the outlines on the photo."""
        from mt_labels.viz.preview import preview

        return preview(self.image, False, self.size, self.polygons, self.texts, self.ignore)

    def __repr__(self) -> str:
        return f"<CachedSample {self.name!r}, split {self.split}>"

    @cached_property
    def _info(self) -> dict[str, Any]:
        return records.decode_json(self._read("info"))

    @cached_property
    def _details(self) -> dict[str, Any]:
        """Version 1 kept what it had of these in ``info``."""
        return self._info if self._version == 1 else records.decode_json(self._read("details"))

    @cached_property
    def _instances(self) -> Array:
        return self._read("instances")

    def _read(self, array: str, kind: str = "labels") -> Array:
        name = self._parts[kind]
        try:
            return recent_part(self._store, name).read(self._row, array)
        except DamageError as error:
            if any(part[kind] == name for part in read_manifest(self._store).parts):
                raise CacheError(f"photo {self.name}: {error}. {REPAIR}") from None
            raise CacheError(
                f"{self._store.root} was rebuilt after it was opened. Open it again."
            ) from None


class Cache(Sequence[CachedSample]):
    """The photos of a cache, or of one of its splits, in the order that they were built."""

    def __init__(self, store: Store, split: str | None = None) -> None:
        manifest = read_manifest(store)
        self._store = store
        self._parts = manifest.parts
        self._starts = [0, *accumulate(part["count"] for part in manifest.parts)]
        self._photos: Sequence[int] = range(len(manifest.names))
        self.path = store.root
        self._places = Places(store.root)
        self.version = manifest.version
        self.attributes = manifest.attributes
        self.settings = manifest.settings
        self.summary = Summary.from_dict(manifest.summary)
        """What the build made of every label, over all splits."""
        self.names = manifest.names
        self.splits = manifest.splits
        if split is not None:
            wanted = (split.lower(), split_named(split))
            self._photos = [i for i, s in enumerate(self.splits) if s and s.lower() in wanted]
            if not self._photos:
                raise no_such_split(shown(self.path), split, self.splits)
            self.names = [self.names[i] for i in self._photos]
            self.splits = [self.splits[i] for i in self._photos]

    def __len__(self) -> int:
        return len(self._photos)

    @overload
    def __getitem__(self, index: int | str) -> CachedSample: ...
    @overload
    def __getitem__(self, index: slice) -> list[CachedSample]: ...
    def __getitem__(self, index: int | str | slice) -> CachedSample | list[CachedSample]:
        if isinstance(index, str):
            return self[self._name_index.one(index)]
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"no photo {index} in a cache of {len(self)}")
        photo = self._photos[index]
        part = bisect_right(self._starts, photo) - 1
        place = (
            self._store,
            self._parts[part],
            photo - self._starts[part],
            self.version,
            self._places,
        )
        return CachedSample(self.names[index], self.splits[index], self.settings, *place)

    @cached_property
    def _name_index(self) -> NameIndex:
        return NameIndex(self.names, self.splits)

    def select(self, rows: Sequence[int]) -> "Cache":
        """Only these photos."""
        view = copy.copy(self)
        vars(view).pop("_name_index", None)
        view._photos = [self._photos[row] for row in rows]
        view.names, view.splits = [self.names[r] for r in rows], [self.splits[r] for r in rows]
        return view

    def labels(self, index: int | str) -> Sample:
        """A photo's labels as they were read, in its original coordinates. No pixel is read."""
        return self[index].labels()

    def missing_parts(self) -> list[str]:
        """A line for each part that is gone altogether. Unlike `verify`, this reads no data."""
        present = set(self._store.names(PARTS))
        wanted = (part[kind] for part in self._parts for kind in ("photos", "labels"))
        return [f"{self.path}/{PARTS}/{name} is missing" for name in wanted if name not in present]

    def verify(self, *, progress: Progress | None = None) -> list[str]:
        """Check every file, of all splits. Returns a line for each damaged part; none if whole."""
        damage = []
        if self._store.read(MARKER_KEY) != MARKER:
            damage.append(f"{self.path}/{MARKER_KEY} is missing or damaged")
        for part, start in zip(self._parts, self._starts, strict=False):
            for kind in ("photos", "labels"):
                try:
                    load_part(self._store, part[kind]).records()
                except DamageError as error:
                    damage.append(str(error))
            if progress:
                progress(start + part["count"], self._starts[-1])
        if damage and read_manifest(self._store).parts != self._parts:
            raise CacheError(f"{self.path} was rebuilt while it was checked. Check it again.")
        return damage

    def __repr__(self) -> str:
        return f"<Cache of {counted(len(self), 'photo')} at {shown(self.path)}>"


def open_cache(
    path: StrPath, split: str | None = None, *, storage_options: Mapping[str, Any] | None = None
) -> Cache:
    """The cache at a path or fsspec URL, or one split of it. ``storage_options`` go to fsspec."""
    return Cache(open_store(path, storage_options), split)
