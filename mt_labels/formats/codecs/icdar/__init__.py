"""One text file a photo, one line an instance: coordinates, then perhaps a score or a text.

ICDAR2013 and 2015, MLT, RCTW, both CTW1500 releases and bare detections all look like this.
"""

from mt_labels.formats.record import Format

from .layout import CTW_PREFIX, Layout
from .read import read, recognise, variant
from .write import SUBMISSION, WRITER

FORMAT = Format(recognise, read, WRITER, per_photo=True)
QUADS = variant(Layout("icdar2015", 8, exact=True))
BOXES = variant(Layout("icdar2013", 4, exact=True))
POLYGONS = variant(Layout("polygons"))
MLT = variant(Layout("mlt", 8, exact=True, column="script"))
CTW = variant(Layout("ctw1500", column=CTW_PREFIX), "ctw1500")
CTW_2017 = variant(Layout("ctw1500-2017", 32, exact=True), "ctw1500")
RRC = Format(recognise, read, SUBMISSION, per_photo=True)
