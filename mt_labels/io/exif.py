"""What each EXIF orientation does to a photo's pixels, points and size."""

from typing import NamedTuple

import numpy as np

from mt_labels.arrays import Array, Floats, Size

ORIENTATION_TAG = 0x0112


class Turn(NamedTuple):
    """From the stored pixels to the upright picture: mirror, then swap the axes."""

    mirror_x: bool = False
    mirror_y: bool = False
    swap: bool = False

    @property
    def back(self) -> "Turn":
        return Turn(self.mirror_y, self.mirror_x, True) if self.swap else self

    def size(self, size: Size) -> Size:
        return size[::-1] if self.swap else size

    def points(self, points: Floats, size: Size) -> Floats:
        """(P, 2) points of a frame of that size, in the other frame."""
        moved = np.where(self[:2], np.subtract(size[::-1], points), points)
        return moved[:, ::-1].copy() if self.swap else moved

    def pixels(self, image: Array) -> Array:
        import cv2

        if self.mirror_x or self.mirror_y:
            image = cv2.flip(image, -1 if self.mirror_x and self.mirror_y else int(self.mirror_x))
        return cv2.transpose(image) if self.swap else image


TURNS = {
    1: Turn(),
    2: Turn(mirror_x=True),
    3: Turn(mirror_x=True, mirror_y=True),
    4: Turn(mirror_y=True),
    5: Turn(swap=True),
    6: Turn(mirror_y=True, swap=True),
    7: Turn(mirror_x=True, mirror_y=True, swap=True),
    8: Turn(mirror_x=True, swap=True),
}
