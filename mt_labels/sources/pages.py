"""Photos to run a model on, along with the pages of the PDFs among them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from mt_labels.dataset import Dataset
from mt_labels.errors import InputError, Problem
from mt_labels.io.files import PHOTO_SUFFIXES, StrPath, named_files, shown
from mt_labels.io.pdf import pages_of
from mt_labels.sample import Sample

from .photos import read_photos


def read_photos_and_pages(paths: Sequence[StrPath]) -> Dataset:
    """A sample with no instances for each photo and each page in these files, folders and zips."""
    with_pdfs = [path for path in paths if _holds(path, (".pdf",))]
    others = [path for path in paths if path not in with_pdfs or _holds(path, PHOTO_SUFFIXES)]
    photos = read_photos(others, {}) if others else Dataset([])
    pdfs = named_files(with_pdfs, (".pdf",), "PDFs")
    samples, problems = list(photos), list(photos.problems)
    for name, pdf in pdfs.items():
        try:
            pages = pages_of(pdf)
        except InputError as error:
            problems.append(Problem(shown(pdf), str(error).removeprefix(f"{shown(pdf)}: ")))
            continue
        samples += [Sample(f"{name}_page{page.number:04}", [], image_path=page) for page in pages]
    read = tuple(f"{shown(pdf)} " for pdf in pdfs.values())
    notes = [note for note in photos.notes if not note.startswith(read)]
    return replace(photos, samples=samples, problems=problems, notes=notes)


def _holds(path: StrPath, suffixes: tuple[str, ...]) -> bool:
    with suppress(InputError):
        files = named_files([Path(path)], suffixes, "files").values()
        return any(file.name.lower().endswith(suffixes) for file in files)
    return False
