"""A cache as a source of labels and photos."""

from dataclasses import replace
from functools import cache as memoised

from mt_labels.cache import Cache, open_cache
from mt_labels.cache.stand_in import CachedPhoto
from mt_labels.dataset import Dataset
from mt_labels.io.files import PHOTO_SUFFIXES, File, StrPath, named_files
from mt_labels.pairing import NameIndex
from mt_labels.phrases import counted
from mt_labels.sample import Sample


def from_cache(source: Cache | StrPath, split: str | None, images: StrPath | None) -> Dataset:
    """The labels as they were built. Where a photo is gone or changed, the cache's stands in."""
    cache = source if isinstance(source, Cache) else open_cache(source, split)

    @memoised
    def named() -> tuple[list[File], NameIndex]:
        files = list(named_files([images], PHOTO_SUFFIXES, "photos").values()) if images else []
        return files, NameIndex([file.name for file in files], [None] * len(files))

    samples: list[Sample] = []
    for cached in cache:
        sample = cached.labels()
        assert sample.image_path
        if images is not None or not cached.is_made_from(sample.image_path):
            files, names = named()
            places = [
                *(files[row] for row in names.find(sample.image_path.name)),
                sample.image_path,
            ]
            photo = next(filter(cached.is_made_from, places), None)
            sample = replace(sample, image_path=photo or CachedPhoto(cached, sample.image_path))
        samples.append(sample)
    notes = []
    if gone := sum(isinstance(sample.image_path, CachedPhoto) for sample in samples):
        notes.append(
            f"the cache's own copies stand in for {counted(gone, 'photo')} not found where the "
            "build found them; --images names the originals"
        )
    return Dataset(
        samples,
        "cache",
        notes=notes,
        attributes=cache.attributes,
        settings=vars(cache.settings),
        classes_chosen=True,
    )
