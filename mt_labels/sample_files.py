"""A sample's photo and label file, and what to say when the photo cannot be used."""

from collections.abc import Iterator
from pathlib import Path

from mt_labels.arrays import Image
from mt_labels.errors import InputError, Problem
from mt_labels.frames import check_size
from mt_labels.io.files import File, StrPath, ZipMember, shown
from mt_labels.sample import Sample


def no_photo(sample: Sample) -> str:
    return f"no photo found for {sample.name}; if it is elsewhere, give --images"


def photo_of(sample: Sample) -> File:
    if sample.image_path is None:
        raise InputError(no_photo(sample))
    return sample.image_path


def read_labelled_photo(sample: Sample) -> Image:
    """The pixels that the labels lie on. A photo of another size than they state is refused."""
    from mt_labels.io.images import read_image

    image = read_image(photo_of(sample), upright=sample.upright)
    check_size(sample, image.shape[:2])
    return image


def photo_problem(sample: Sample, error: InputError | str) -> Problem:
    file = shown(sample.image_path or sample.label_path or sample.name)
    message = str(error).removeprefix(f"{file}: ")
    return Problem(file, message, photo=sample.name, split=sample.split)


def files_of(sample: Sample) -> Iterator[StrPath]:
    """Its label file, and its photo or the zip that holds it."""
    photo = sample.image_path
    photo = photo.archive if isinstance(photo, ZipMember) else photo
    return (path for path in (sample.label_path, photo) if isinstance(path, str | Path))
