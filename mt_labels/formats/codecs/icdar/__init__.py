"""One text file a photo, one line an instance: coordinates, then perhaps a score or a text.

ICDAR2013 and 2015, MLT, RCTW, both CTW1500 releases and bare detections all look like this.
"""

from functools import partial

from mt_labels.formats.record import Format

from .layout import CTW_PREFIX, Layout
from .read import read, recognise
from .write import SUBMISSION, WRITER


def _variant(layout: Layout, benchmark: str | None = None) -> Format:
    return Format(recognise, partial(read, layout=layout), per_photo=True, benchmark=benchmark)


FORMAT = Format(recognise, read, WRITER, per_photo=True)
QUADS = _variant(Layout("icdar2015", 8, exact=True))
BOXES = _variant(Layout("icdar2013", 4, exact=True))
POLYGONS = _variant(Layout("polygons"))
MLT = _variant(Layout("mlt", 8, exact=True, column="script"))
CTW = _variant(Layout("ctw1500", column=CTW_PREFIX), "ctw1500")
CTW_2017 = _variant(Layout("ctw1500-2017", 32, exact=True), "ctw1500")
RRC = Format(recognise, read, SUBMISSION, per_photo=True)
