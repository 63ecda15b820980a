"""PaddleOCR and PPOCRLabel: a photo's path, a tab and a JSON list, one photo a line."""

from mt_labels.formats.record import Format

from . import ppocrlabel
from .read import read, recognise
from .write import WRITER

FORMAT = Format(recognise, read, WRITER, upright=True)
PPOCRLABEL = Format(recognise, read, ppocrlabel.WRITER, upright=True)
