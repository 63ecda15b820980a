"""The names of the label files and of the copies, and the paths from the one to the other."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path, PurePosixPath

from mt_labels.errors import InputError
from mt_labels.formats.writer import Page
from mt_labels.io.files import PHOTO_SUFFIXES
from mt_labels.names import legal_name, stem_of
from mt_labels.sample import Sample

from .copies import Copier


class Plan:
    """Each split gets a folder, unless ``file`` names the one label file."""

    def __init__(
        self, samples: Sequence[Sample], copier: Copier, out: Path, file: str | None
    ) -> None:
        self._copier, self._out, self._file = copier, out, file
        self._way = cache(self._find_way)
        self.copies: dict[Sample, str] = {}
        """Where each photo that is copied goes, from the output folder."""
        by_split = defaultdict(list)
        for sample in samples:
            by_split[legal_name(sample.split) if sample.split else ""].append(sample)
        self.pages: list[Page] = []
        for split, group in by_split.items() or [("", [])]:
            self.pages += self._pages(split, group, alone=len(by_split) < 2)

    def _pages(self, split: str, samples: Sequence[Sample], *, alone: bool) -> Iterator[Page]:
        writer, file = self._copier.writer, self._file
        names = [legal_name(sample.name) for sample in samples]
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise InputError(f"two photos of one split are named {repeated[0]!r}; rename one")
        names = _distinct_stems(names) if writer.by_stem else names
        home = f"{split}/" if split else ""
        images = f"images/{home}" if file else f"{home}images/"
        for name, sample in zip(names, samples, strict=True):
            if self._copier.copies(sample):
                self.copies[sample] = images + self._photo_name(name, sample)
        if self._copier.format.per_photo:
            for name, sample in zip(names, samples, strict=True):
                folder, slash, stem = name.rpartition("/")
                prefix = "gt" if sample.scores is None else "res"
                own = writer.file.format(prefix=prefix, name=stem)
                yield self._page(home + folder + slash + own, [sample], [name])
        elif file and split and not alone:
            path = PurePosixPath(file)
            yield self._page(f"{path.stem}_{split.replace('/', '_')}{path.suffix}", samples, names)
        else:
            yield self._page(file or home + writer.file, samples, names)

    def _page(self, file: str, samples: Sequence[Sample], names: Sequence[str]) -> Page:
        here = file.rpartition("/")[0]
        pairs = zip(samples, names, strict=True)
        return Page(file, samples, [self._path(here, sample, name) for sample, name in pairs])

    def _path(self, here: str, sample: Sample, name: str) -> str:
        if copy := self.copies.get(sample):
            folder, _, name = copy.rpartition("/")
            return self._way(here, folder, copied=True) + name
        if isinstance(sample.image_path, Path):
            folder, name = os.path.split(sample.image_path)
            return self._way(here, folder, copied=False) + name
        # There is nothing to point to, so the photo is only named.
        name = self._photo_name(name, sample)
        return name.rpartition("/")[2] if here.endswith(name.rpartition("/")[0]) else name

    def _find_way(self, here: str, there: str, *, copied: bool) -> str:
        place = self._out / there if copied else Path(there).resolve()
        try:
            way = Path(os.path.relpath(place, self._out / here)).as_posix()
        except ValueError:  # No relative path leads to another Windows drive.
            way = place.as_posix()
        return "" if way == "." else f"{way}/"

    def _photo_name(self, name: str, sample: Sample) -> str:
        if sample.image_path is None:
            return name if name.lower().endswith(PHOTO_SUFFIXES) else f"{name}.jpg"
        suffix = self._copier.suffix(sample)
        return name if name.lower().endswith(suffix.lower()) else name + suffix


def _distinct_stems(names: Sequence[str]) -> list[str]:
    """Names with no photo's suffix: ``a.jpg`` beside ``a.png`` becomes ``a_jpg``."""
    stems = [
        name[: name.rfind("/") + 1] + stem_of(name)
        if name.lower().endswith(PHOTO_SUFFIXES)
        else name
        for name in names
    ]
    counts = Counter(stems)
    for row, name in enumerate(names):
        if counts[stem := stems[row]] > 1 and stem != name:
            stem += name.removeprefix(stem).replace(".", "_")
            while stem in counts:
                stem += "_"
            stems[row], counts[stem] = stem, 1
    return stems
