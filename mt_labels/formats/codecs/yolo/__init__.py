"""YOLO: a class, then a box, turned box or polygon in shares of the photo's size, then a score."""

from mt_labels.formats.record import Format

from .read import read, recognise
from .write import WRITER

FORMAT = Format(recognise, read, WRITER, per_photo=True, upright=True)
