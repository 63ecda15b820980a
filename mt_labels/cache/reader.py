"""Reading a cache. Nothing is held open, so a reader can be forked, spawned and pickled."""

import copy
import operator
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache, partial
from itertools import accumulate
from typing import TYPE_CHECKING, Any, overload

from mt_labels.arrays import Array, Image
from mt_labels.dataset import no_such_split
from mt_labels.errors import CacheError
from mt_labels.io.exif import TURNS
from mt_labels.io.files import StrPath, shown
from mt_labels.names import split_named
from mt_labels.pairing import NameIndex
from mt_labels.phrases import counted
from mt_labels.runtime.progress import Progress
from mt_labels.sample import Sample

from .cached_sample import CachedSample
from .manifest import MARKER, MARKER_KEY, REPAIR, Manifest, read_manifest
from .parts import DamageError, load_part
from .places import Places
from .store import PARTS, Store, open_store
from .summary import Summary

if TYPE_CHECKING:
    from mt_labels.copies import Print


class Cache(Sequence[CachedSample]):
    """The photos of a cache, or of one of its splits, in the order that they were built."""

    def __init__(self, store: Store, manifest: Manifest, split: str | None = None) -> None:
        self._manifest = manifest
        self._store = store
        self._parts = manifest.parts
        self._starts = [0, *accumulate(part["count"] for part in manifest.parts)]
        self._photos: Sequence[int] = range(len(manifest.names))
        self.path = store.root
        self.split = split
        """The one that was asked for."""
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

    def rest(self) -> "Cache":
        """The photos that this view of the cache leaves out."""
        whole, own = Cache(self._store, self._manifest), set(self._photos)
        return whole.select([row for row in range(len(whole)) if row not in own])

    def prints(self) -> list["Print"]:
        """What each photo's copies are told by. Only a cache of version 1 is decoded for it."""
        from mt_labels.copies import Print

        if self.version == 1:
            return [
                Print(
                    c.name,
                    c.digest,
                    c.thumbnail,
                    1,
                    c.original_size,
                    partial(self._upright, row, 1),
                )
                for row, c in enumerate(self)
            ]

        @lru_cache(maxsize=1)
        def columns(part: int) -> list[tuple[Array, ...]]:
            photos = load_part(self._store, self._parts[part]["photos"])
            return list(
                zip(*map(photos.column, ("digest", "thumbnail", "source", "sizes")), strict=True)
            )

        prints = []
        for row, photo in enumerate(self._photos):
            part = bisect_right(self._starts, photo) - 1
            try:
                digest, cells, source, sizes = columns(part)[photo - self._starts[part]]
            except DamageError as error:
                raise CacheError(f"{error}. {REPAIR}") from None
            orientation, size = int(source[0]) or 1, tuple(sizes[0].tolist())
            if orientation != 1 and not self[row].upright:
                size = TURNS[orientation].size(size)
            picture = partial(self._upright, row, orientation)
            prints.append(
                Print(self.names[row], digest.tobytes(), cells, orientation, size, picture)
            )
        return prints

    def _upright(self, row: int, orientation: int) -> Image:
        cached = self[row]
        return cached.image if cached.upright else TURNS[orientation].pixels(cached.image)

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
    store = open_store(path, storage_options)
    return Cache(store, read_manifest(store), split)
