"""Parts: immutable zarr groups, each holding named arrays for a run of photos.

Every array is one uncompressed chunk, so a photo's rows are one byte range that is read with no
help from zarr. Checks form a chain: the part's name is the hash of its ``zarr.json``, which holds
the checksums of the arrays' metadata and of the index, which holds those of each photo's rows.
"""

import hashlib
import json
import math
import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from mt_labels.arrays import Array
from mt_labels.errors import CacheError

from .store import PARTS, Content, Store

Record = dict[str, Array]
"""One photo's rows of each array."""

PART_NAME = re.compile(r"(photos|labels)-[0-9a-f]{12}-[0-9a-f]{24}")
"""Kind, hash of the first photo's name, hash of the content."""


class DamageError(CacheError):
    """A file of a part is missing or fails its checksum."""


@dataclass(frozen=True, eq=False)
class Part:
    store: Store
    name: str
    arrays: Mapping[str, tuple[int, np.dtype[Any], tuple[int, ...]]]
    """Each array's place in the index, its dtype and the shape of one row."""
    files: Mapping[str, int]
    index: Array
    """(photos, arrays, 3): first row, end row, CRC-32 of those rows."""

    def read(self, photo: int, array: str) -> Array:
        """One photo's rows, checked, and the caller's to change."""
        column, dtype, shape = self.arrays[array]
        start, stop, checksum = self.index[photo, column].tolist()
        width = dtype.itemsize * math.prod(shape)
        file = _chunk(array, 1 + len(shape))
        span = (start * width, stop * width)
        data = _read(self.store, self.name, file, checksum, *span) if stop > start else b""
        return np.frombuffer(bytearray(data), dtype).reshape(-1, *shape)

    def records(self) -> list[Record]:
        """Everything in the part, with every byte of every file checked."""
        for file, checksum in self.files.items():
            _read(self.store, self.name, file, checksum)
        records: list[Record] = [{} for _ in self.index]
        for array in self.arrays:
            for record, rows in zip(records, self.column(array), strict=True):
                record[array] = rows
        return records

    def column(self, array: str) -> list[Array]:
        """Each photo's rows of one array, checked, from a single read."""
        column, dtype, shape = self.arrays[array]
        file, spans = _chunk(array, 1 + len(shape)), self.index[:, column].tolist()
        size = spans[-1][1] * dtype.itemsize * math.prod(shape)
        data = self.store.read(f"{PARTS}/{self.name}/{file}") if size else b""
        if data is None or len(data) != size:
            raise _damage(self.store, self.name, file, data)
        values = np.frombuffer(data, dtype).reshape(-1, *shape)
        rows = [values[start:stop] for start, stop, _ in spans]
        if any(zlib.crc32(own.data) != span[2] for own, span in zip(rows, spans, strict=True)):
            raise _damage(self.store, self.name, file, data)
        return rows


def load_part(store: Store, name: str) -> Part:
    """The part's description and index, checked."""
    document = store.read(f"{PARTS}/{name}/zarr.json")
    if document is None or not name.endswith(_hash(document)):
        raise _damage(store, name, "zarr.json", document)
    attributes = json.loads(document)["attributes"]
    arrays = {
        array: (column, np.dtype(dtype), tuple(shape))
        for column, (array, (dtype, shape)) in enumerate(attributes["arrays"].items())
    }
    files, file = attributes["crc32"], _chunk("index", 3)
    index = np.frombuffer(_read(store, name, file, files[file]), "<i8")
    return Part(store, name, arrays, files, index.reshape(-1, len(arrays), 3))


recent_part = lru_cache(maxsize=1024)(load_part)
"""For readers: a name always means the same content, and an index takes about 30 kB."""


def write_part(store: Store, prefix: str, records: Sequence[Record]) -> str:
    """Write the records as a part, and return its name."""
    index = np.zeros((len(records), len(records[0]), 3), "<i8")
    arrays, chunks, files = {}, {}, {}
    for column, (array, example) in enumerate(records[0].items()):
        rows = [np.ascontiguousarray(record[array]) for record in records]
        index[:, column, 1] = ends = np.cumsum([len(row) for row in rows])
        index[1:, column, 0] = ends[:-1]
        index[:, column, 2] = [zlib.crc32(row.data) for row in rows]
        arrays[array] = (example.dtype.str, example.shape[1:])
        files[f"{array}/zarr.json"] = _array_document(int(ends[-1]), *arrays[array])
        if ends[-1]:
            chunks[_chunk(array, example.ndim)] = [row.data for row in rows]
    files["index/zarr.json"] = _array_document(len(index), index.dtype.str, index.shape[1:])
    files[_chunk("index", 3)] = index.tobytes()
    checksums = {file: zlib.crc32(data) for file, data in files.items()}
    document = group_document({"arrays": arrays, "crc32": checksums})
    name = f"{prefix}-{_hash(document)}"
    contents: dict[str, Content] = {**chunks, **{file: [data] for file, data in files.items()}}
    store.write({f"{PARTS}/{name}/{file}": pieces for file, pieces in contents.items()})
    store.write({f"{PARTS}/{name}/zarr.json": [document]})
    return name


def group_document(attributes: Mapping[str, Any]) -> bytes:
    """The ``zarr.json`` of a group."""
    group = {"zarr_format": 3, "node_type": "group", "attributes": attributes}
    return json.dumps(group, separators=(",", ":")).encode()


def _array_document(rows: int, dtype: str, row_shape: tuple[int, ...]) -> bytes:
    """Spelled out, since importing zarr for it would cost each worker a third of a second."""
    kind = np.dtype(dtype)
    document = {
        "zarr_format": 3,
        "node_type": "array",
        "shape": [rows, *row_shape],
        "data_type": kind.name,
        "fill_value": kind.type(0).item(),
        "chunk_grid": {
            "name": "regular",
            "configuration": {"chunk_shape": [max(rows, 1), *row_shape]},
        },
        "chunk_key_encoding": {"name": "default", "configuration": {"separator": "."}},
        "codecs": [{"name": "bytes", "configuration": {"endian": "little"}}],
    }
    return json.dumps(document).encode()


def _chunk(array: str, dimensions: int) -> str:
    return f"{array}/c" + ".0" * dimensions


def _hash(document: bytes) -> str:
    return hashlib.sha256(document).hexdigest()[:24]


def _read(
    store: Store, name: str, file: str, checksum: int, start: int = 0, stop: int | None = None
) -> bytes:
    data = store.read(f"{PARTS}/{name}/{file}", start, stop)
    if data is None or zlib.crc32(data) != checksum:
        raise _damage(store, name, file, data)
    return data


def _damage(store: Store, name: str, file: str, data: bytes | None) -> DamageError:
    state = "missing" if data is None else "damaged"
    return DamageError(f"{store.root}/{PARTS}/{name}/{file} is {state}")
