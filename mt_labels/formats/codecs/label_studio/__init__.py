"""Label Studio's JSON and JSON-MIN: percent of the photo's size; a box turns about its corner."""

from mt_labels.formats.record import Format

from .local_files import finding_photos
from .read import read, recognise
from .write import WRITER

FORMAT = Format(recognise, finding_photos(read), WRITER, upright=True)
