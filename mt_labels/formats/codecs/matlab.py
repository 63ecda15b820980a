"""MATLAB files, which Total-Text and SynthText come in."""

import struct
import warnings
import zlib
from typing import Any

from mt_labels.formats.label_file import LabelFile, Unreadable
from mt_labels.io.files import READ_ERRORS, as_file

_HEADER = 128
_COMPRESSED = 15


def is_matlab(file: LabelFile, *variables: str) -> bool:
    """Whether the file's first variable is one of these. scipy would unpack it all to tell."""
    if not file.head.startswith("MATLAB"):
        return False
    try:
        with as_file(file.entry).open("rb") as stream:
            start = stream.read(4096)[_HEADER:]
        if struct.unpack_from("<I", start)[0] == _COMPRESSED:
            start = zlib.decompressobj().decompress(start[8:], 128)
    except (*READ_ERRORS, struct.error):
        return False
    return any(name.encode() in start[:128] for name in variables)


def load_matlab(file: LabelFile, *variables: str) -> dict[str, Any]:
    from scipy.io import loadmat

    try:
        with as_file(file.entry).open("rb") as stream, warnings.catch_warnings(action="error"):
            return loadmat(stream, variable_names=variables)
    except Exception as error:  # scipy raises a dozen unrelated types for a damaged file.
        raise Unreadable(f"a damaged MATLAB file ({error!s:.80}); fetch it again") from None
