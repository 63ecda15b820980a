"""A JPEG file's segments, changed without decoding its pixels."""

import re
import struct

from .exif import ORIENTATION_TAG

_START, _END = b"\xff\xd8", b"\xff\xd9"
_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
_SCAN, _COMMENT = 0xDA, 0xFE
_APPLICATIONS = range(0xE0, 0xF0)
_FOR_DECODERS = (b"JFIF\0", b"ICC_PROFILE\0", b"Adobe")
"""How the application segments start that say how colours are coded, and nothing else."""


def without_metadata(data: bytes) -> bytes | None:
    """The same pixels with no EXIF, XMP, IPTC, comment, or further picture after the first.

    None where the segments do not follow one another as they should.
    """
    kept, at = [_START], len(_START)
    while data[at : at + 1] == b"\xff" and at + 4 <= len(data):
        marker, length = struct.unpack_from(">BH", data, at + 1)
        end = at + 2 + length
        if marker == _SCAN:
            end = _next_marker(data, end)
        optional = marker in _APPLICATIONS or marker == _COMMENT
        if not optional or (marker != _COMMENT and data.startswith(_FOR_DECODERS, at + 4)):
            kept.append(data[at:end])
        if data.startswith(_END, end):
            return b"".join([*kept, _END])
        at = end
    return None


def with_orientation(data: bytes, orientation: int) -> bytes:
    """A JPEG that has no EXIF segment, with one that gives only this orientation."""
    exif = b"Exif\0\0MM" + struct.pack(
        ">HIHHHIHHI", 42, 8, 1, ORIENTATION_TAG, 3, 1, orientation, 0, 0
    )
    return b"".join([_START, b"\xff\xe1", struct.pack(">H", len(exif) + 2), exif, data[2:]])


def _next_marker(data: bytes, start: int) -> int:
    """Where a scan ends. Within it, 0xFF comes only before a zero or a restart number."""
    found = _MARKER.search(data, start)
    return found.start() if found else len(data)
