"""A detector run over files of photos."""

from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath

from mt_labels.errors import InputError, Problem
from mt_labels.files import PHOTO_SUFFIXES, File, as_file, is_zip, walk
from mt_labels.images import encode_image, read_image
from mt_labels.sample import Dataset, Sample
from mt_labels.viz import draw_polygons

from .detector import Detector


def find_photos(paths: Sequence[str | Path]) -> dict[str, File]:
    """Photos by name: the stem, after its path within the folder or zip that was given."""
    photos: dict[str, File] = {}
    for path in map(Path, paths):
        if not path.exists():
            raise InputError(f"{path}: no such photo or folder")
        found: list[tuple[str, File]] = [(path.name, path)]
        if path.is_dir() or is_zip(str(path)):
            files = (as_file(entry) for entry in walk(str(path)))
            found = [
                (file.relative_to(path).as_posix() if isinstance(file, Path) else file.member, file)
                for file in files
                if file.name.lower().endswith(PHOTO_SUFFIXES)
            ]
        if not found:
            raise InputError(f"{path} holds no photos ({', '.join(PHOTO_SUFFIXES)})")
        for inner, file in found:
            name = "/".join(p for p in PurePosixPath(inner).with_suffix("").parts if p.strip("./"))
            if photos.setdefault(name, file) != file:
                raise InputError(f"{photos[name]} and {file} are both named {name}; rename one")
    return photos


def predict(
    detector: Detector,
    paths: Sequence[str | Path],
    *,
    upright: bool = True,
    overlays: Path | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Dataset:
    """A sample of scored polygons for each photo, ready for `write_dataset` or `evaluate`.

    The model sees each photo turned by its EXIF tag unless ``upright`` is false. ``overlays`` is
    a folder for pictures of the result. A photo that cannot be read is among the ``problems``.
    """
    photos = find_photos(paths)
    samples, problems = [], []
    for done, (name, photo) in enumerate(photos.items(), 1):
        try:
            image = read_image(photo, upright=upright)
            found = detector.detect(image)
        except InputError as error:
            problems.append(Problem(str(photo), str(error).removeprefix(f"{photo}: "), photo=name))
            continue
        size = image.shape[:2]
        samples.append(
            Sample(
                name,
                found.polygons,
                image_path=photo,
                size=size,
                upright=upright,
                scores=found.scores,
            )
        )
        if overlays:
            picture = draw_polygons(
                image, found.polygons, labels=[f"{s:.2f}" for s in found.scores]
            )
            path = overlays / f"{name}.overlay.jpg"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(encode_image(picture, ".jpg", quality=90))
        if progress:
            progress(done, len(photos))
    return Dataset(samples, "detections", problems=problems)
