"""Tables whose header names the columns: of a whole set, with the photo in one, or of one photo."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from mt_labels.formats.label_file import Foreign, LabelFile, Unreadable
from mt_labels.formats.record import Format, Options, Record, each_file
from mt_labels.io.files import PHOTO_SUFFIXES
from mt_labels.names import split_named

from .columns import CELL, Header, find_header, header_of, number_in, rows_of
from .fields import TEXT, plain_name, with_labels_as_texts
from .pending import POINTS, Pending, add_pending, pending
from .shapes import numbers_in

_PHOTO = (
    *("filename", "imagefilename", "imagepath", "imgpath", "filepath", "imagename", "imgname"),
    *("imagefile", "fname", "file", "path", "image", "img", "photo"),
    *("imageid", "imgid", "imageurl"),
)
_PHOTO_SIZES = [(f"{of}height", f"{of}width") for of in ("image", "img", "page", "original", "")]
_ANGLES = ("angle", "rotation", "theta", "rot", "degrees", "radians", "angledeg", "anglerad")
_SEVERAL = re.compile(r"[{:]|\]\s*\]\s*,\s*\[|\[(?:[^][,]*,){3}[^][]*\]\s*,\s*\[")
"""Objects, a list of polygons, or a list of boxes."""
_SPLITS = ("split", "set", "subset")


def _photo_column(file: LabelFile, header: Header) -> int | None:
    """By its name, or by the photo that the first row has in it."""
    if name := next((name for name in _PHOTO if name in header.plain), None):
        return header.plain.index(name)
    if any(suffix in file.head[:4096].lower() for suffix in PHOTO_SUFFIXES):
        with suppress(Unreadable):
            _, cells = next(rows_of(file, header), (0, []))
            for column, (name, cell) in enumerate(zip(header.plain, cells, strict=False)):
                if name not in TEXT and cell.strip().lower().endswith(PHOTO_SUFFIXES):
                    return column
    return None


def _recognise(file: LabelFile, *, per_photo: bool) -> bool:
    header = find_header(file)
    return header is not None and per_photo == (_photo_column(file, header) is None)


def read(files: Sequence[LabelFile], options: Options) -> Iterator[Record]:
    found: list[Pending] = []
    records = list(each_file(lambda file: _read_one(file, found))(files, options))
    add_pending(found)
    _scale_percent(records)
    yield from records


def _scale_percent(records: Sequence[Record]) -> None:
    scores = [row.score for record in records for row in record.rows if row.score is not None]
    if 1 < max(scores, default=0) <= 100:
        for record in records:
            record.rows = [row._replace(score=row.score and row.score / 100) for row in record.rows]
            record.note("scores over 1 are read as percent")


def _read_one(file: LabelFile, found: list[Pending]) -> list[Record]:
    if not file.head:
        return [Record(file)]
    header, start = header_of(file), len(found)
    photo = _photo_column(file, header)
    records = {"": Record(file)} if photo is None else {}
    if photo is None:
        records[""].format = "photo-table"
    for number, cells in rows_of(file, header):
        name = "" if photo is None else "".join(cells[photo : photo + 1]).strip()
        if name not in records:
            records[name] = Record(file, name or f"line {number}")
        record = records[name]
        with record.at(number):
            if photo is not None:
                record.name_photo(name)
            cells = header.fitted(cells, number)
            used = {*header.shape, photo}
            fields = {
                column: cell
                for index, (column, cell) in enumerate(zip(header.names, cells, strict=True))
                if index not in used and column
            }
            shape = [cells[index] for index in header.shape]
            if any(shape):
                found.append(_pending(record, header, shape, fields))
            elif photo is None:
                raise Unreadable("the row has no coordinates; add them or remove it")
            _take_photo_fields(record, fields, found[-1] if any(shape) else None)
    if _is_total(found[start:]):
        found[-1].record.fail("the row adds up those above it; remove it", found[-1].line)
    return list(records.values())


def _is_total(rows: Sequence[Pending]) -> bool:
    if len(rows) < 3 or len({len(row.values) for row in rows}) > 1:
        return False
    values = np.array([row.values for row in rows])
    return bool(values.any() and np.allclose(values[:-1].sum(axis=0), values[-1], atol=0.01))


def _pending(record: Record, header: Header, shape: list[str], fields: dict[str, str]) -> Pending:
    for name, cell in fields.items():
        turned = plain_name(name) in _ANGLES and header.reading != POINTS
        if turned and cell and number_in(cell, header):
            raise Unreadable(
                f"the column {name} does not say which way the box turns, nor about which point; "
                "give the corners as x1, y1 to x4, y4"
            )
    if header.reading == CELL:
        name = header.plain[header.shape[0]]
        if _SEVERAL.search(shape[0]):
            raise Foreign(f"the column {name} holds more than one shape's numbers")
        values = [number_in(item, header) for item in numbers_in(shape[0])]
        paired = len(values) == 4 and re.match(r"[(\[]\s*[(\[]", shape[0])
        return pending(record, "xyxy" if paired else name, values, fields)
    # Polygons with fewer points than the longest leave their last cells empty.
    while header.reading == POINTS and len(shape) > 6 and shape[-2:] == ["", ""]:
        del shape[-2:]
    values = [number_in(cell, header) for cell in shape]
    return Pending(record, record.line, header.reading, values, fields)


def _take_photo_fields(record: Record, fields: dict[str, str], instance: Pending | None) -> None:
    """Move what a row says of its photo out of the instance's fields."""
    names = {plain_name(name): name for name in fields}
    for name in _SPLITS:
        if name in names and (split := split_named(fields[names[name]])):
            if record.split not in (None, split):
                raise Unreadable(f"the photo is in both {record.split} and {split}; keep one")
            record.split = split
            del fields[names[name]]
    for sides in _PHOTO_SIZES:
        if all(side in names and fields[names[side]] for side in sides):
            height, width = (float(fields[names[side]].replace(",", ".")) for side in sides)
            if sides != _PHOTO_SIZES[-1] or not _is_own_size(instance, height, width):
                record.set_size(height, width)
                del fields[names[sides[0]]], fields[names[sides[1]]]
            return


def _is_own_size(instance: Pending | None, height: float, width: float) -> bool:
    """Beside corners, some tables give the box's width and height, and others the photo's."""
    if instance is None or len(instance.values) < 4:
        return False
    xs, ys = instance.values[::2], instance.values[1::2]
    return abs(max(xs) - min(xs) - width) <= 1 and abs(max(ys) - min(ys) - height) <= 1


FORMAT = Format(lambda file: _recognise(file, per_photo=False), with_labels_as_texts(read))
PER_PHOTO = Format(
    lambda file: _recognise(file, per_photo=True), with_labels_as_texts(read), per_photo=True
)
