"""Reading a cache. Nothing is held open, so a reader can be forked, spawned and pickled."""

import operator
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, Any, overload

from ..arrays import Array, Flags, Floats, Image, Size
from ..errors import CacheError, InputError
from ..images import decode_image, rescale
from ..sample import Characters, Sample
from . import records
from .manifest import MARKER, MARKER_KEY, REPAIR, Settings, read_manifest
from .parts import DamageError, load_part, recent_part
from .store import PARTS, Location, Store, open_store
from .summary import Summary

if TYPE_CHECKING:
    from ..targets import Targets


@dataclass(frozen=True, eq=False, repr=False)
class CachedSample:
    """One photo at the build size. Each field is read, and checked, when it is first used."""

    name: str
    split: str | None
    settings: Settings
    _store: Store
    _parts: Mapping[str, Any]
    _row: int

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
        return rescale(self._words.polygons, self.original_size, self.size)

    @property
    def texts(self) -> Sequence[str]:
        return self._info["texts"]

    @property
    def ignore(self) -> Flags:
        """As labelled. ``targets.outcomes`` also tells which polygons could not be used."""
        return self._words.ignore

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
        return records.decode_mask(self._read("masks"), 1, self.size, self.settings.stride)

    def labels(self) -> Sample:
        """The sample that was built, in the original photo's coordinates."""
        words = records.decode_labels(self._read, self._info, self.name, self.split)
        found = records.decode_characters(self._read, self._info)
        return words if found is None else replace(words, characters=found)

    def __repr__(self) -> str:
        return f"<CachedSample {self.name!r}, split {self.split}>"

    @cached_property
    def _info(self) -> dict[str, Any]:
        return records.decode_info(self._read)

    @cached_property
    def _words(self) -> Sample:
        return records.decode_labels(self._read, self._info, self.name, self.split)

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
        self.settings = manifest.settings
        self.summary = Summary.from_dict(manifest.summary)
        """What the build made of every label, over all splits."""
        self.names = manifest.names
        self.splits = manifest.splits
        if split is not None:
            wanted = split.lower()
            self._photos = [i for i, s in enumerate(self.splits) if s and s.lower() == wanted]
            if not self._photos:
                known = ", ".join(filter(None, dict.fromkeys(self.splits))) or "none"
                raise InputError(f"{self.path} has no split '{split}'. Its splits: {known}")
            self.names = [self.names[i] for i in self._photos]
            self.splits = [self.splits[i] for i in self._photos]

    def __len__(self) -> int:
        return len(self._photos)

    @overload
    def __getitem__(self, index: int) -> CachedSample: ...
    @overload
    def __getitem__(self, index: slice) -> list[CachedSample]: ...
    def __getitem__(self, index: int | slice) -> CachedSample | list[CachedSample]:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"no photo {index} in a cache of {len(self)}")
        photo = self._photos[index]
        part = bisect_right(self._starts, photo) - 1
        place = (self._store, self._parts[part], photo - self._starts[part])
        return CachedSample(self.names[index], self.splits[index], self.settings, *place)

    def labels(self, index: int) -> Sample:
        """A photo's labels as they were read, in its original coordinates. No pixel is read."""
        return self[index].labels()

    def missing_parts(self) -> list[str]:
        """A line for each part that is gone altogether. Unlike `verify`, this reads no data."""
        present = set(self._store.names(PARTS))
        wanted = (part[kind] for part in self._parts for kind in ("photos", "labels"))
        return [f"{self.path}/{PARTS}/{name} is missing" for name in wanted if name not in present]

    def verify(self, *, progress: Callable[[int, int], None] | None = None) -> list[str]:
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
        return f"<Cache of {len(self)} photos at {self.path}>"


def open_cache(
    path: Location, split: str | None = None, *, storage_options: Mapping[str, Any] | None = None
) -> Cache:
    """The cache at a path or fsspec URL, or one split of it. ``storage_options`` go to fsspec."""
    return Cache(open_store(path, storage_options), split)
