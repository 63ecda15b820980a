"""A cache's copy of a photo, standing in for an original that is gone."""

from dataclasses import dataclass
from pathlib import PurePath

from mt_labels.io.exif import TURNS
from mt_labels.io.files import File, Packed
from mt_labels.io.jpeg import with_orientation, without_metadata

from .cached_sample import CachedSample


@dataclass(frozen=True, eq=False)
class CachedPhoto(Packed):
    """Reads as a JPEG with the original's size and EXIF orientation."""

    cached: CachedSample
    original: File
    """Where the original was."""

    @property
    def name(self) -> str:
        name = PurePath(self.original.name)
        return name.name if name.suffix.lower() in (".jpg", ".jpeg") else f"{name.stem}.jpg"

    def read_bytes(self) -> bytes:
        from mt_labels.io.images import decode_image, encode_image, resize

        cached, orientation = self.cached, self.cached.orientation or 1
        if cached.size == cached.original_size and orientation == 1:
            return without_metadata(data := cached.jpeg.tobytes()) or data
        image = resize(decode_image(cached.jpeg), cached.original_size)
        stored = TURNS[orientation].back.pixels(image) if cached.upright else image
        data = encode_image(stored, ".jpg")
        return data if orientation == 1 else with_orientation(data, orientation)

    def __str__(self) -> str:
        return str(self.original)
