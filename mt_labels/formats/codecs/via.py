"""The VGG Image Annotator, versions 1 and 2: a project, a JSON export or a CSV export."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from mt_labels.formats.label_file import LINE, LabelFile, Unreadable, parse_json
from mt_labels.formats.record import Format, Record, each_file

from .columns import VIA_CELL, find_header, header_of, rows_of
from .fields import CLASS, TEXT, add_described, plain_name, with_labels_as_texts
from .shapes import box, ellipse, stroke, turn

Region = Mapping[str, Any]
_SHAPE_TYPES = {"rect": "rectangle", "polyline": "linestrip"}


def recognise(file: LabelFile) -> bool:
    if file.head[0] in "{[":
        return file.has_key("_via_settings|_via_img_metadata|shape_attributes|file_attributes")
    return (header := find_header(file)) is not None and VIA_CELL in header.plain


def read(file: LabelFile) -> Iterator[Record]:
    for entry in _json_entries(file) if file.head.startswith(("{", "[")) else _csv_entries(file):
        regions = entry["regions"]
        # A project lists every photo that was loaded, so one with no region may not be done yet.
        if not regions:
            continue
        record = Record(file)
        with record.at(None):
            record.name_photo(entry["filename"])
            record.attributes = dict(entry.get("file_attributes") or {})
            for region in regions.values() if isinstance(regions, dict) else filter(None, regions):
                with record.at(region.get(LINE)):
                    _add(record, region)
        yield record


def _json_entries(file: LabelFile) -> list[Region]:
    document = file.json("shape_attributes")
    if isinstance(document, list):
        return document
    entries = document.get("_via_img_metadata", document)
    return [entries] if "regions" in entries else list(entries.values())


def _csv_entries(file: LabelFile) -> list[Region]:
    header = header_of(file)
    entries: dict[str, dict[str, Any]] = {}
    for number, cells in rows_of(file, header):
        row = dict(zip(header.plain, header.fitted(cells, number), strict=True))
        shape, said, about = (
            parse_json(row.get(name) or "{}", number)
            for name in (VIA_CELL, "regionattributes", "fileattributes")
        )
        entry = entries.setdefault(
            row["filename"], {"filename": row["filename"], "file_attributes": about, "regions": []}
        )
        if shape:
            entry["regions"].append(
                {"shape_attributes": shape, "region_attributes": said, LINE: number}
            )
    return list(entries.values())


def _add(record: Record, region: Region) -> None:
    shape = region["shape_attributes"]
    fields = {
        name: _value(value) for name, value in (region.get("region_attributes") or {}).items()
    }
    if len(fields) == 1 and plain_name(name := next(iter(fields))) not in (*TEXT, *CLASS):
        record.note(f"the only attribute, {name:.40}, is read as the label")
        fields["label"] = fields[name]
    kind = plain_name(shape["name"])
    add_described(record, _outline(shape, kind), fields, _SHAPE_TYPES.get(kind, kind))


def _value(value: Any) -> Any:
    """Tick boxes are saved as an object, and typed texts often end in a line break."""
    if isinstance(value, dict):
        return ",".join(name for name, ticked in value.items() if ticked)
    return value.strip() if isinstance(value, str) else value


def _outline(shape: Region, kind: str) -> Any:
    def numbers(*names: str) -> list[float]:
        return [float(shape[name]) for name in names]

    if kind == "rect":
        x, y, width, height = numbers("x", "y", "width", "height")
        return box(x, y, x + width, y + height)
    if kind == "circle":
        return ellipse(*numbers("cx", "cy", "r", "r"))
    if kind == "ellipse":
        degrees = math.degrees(float(shape.get("theta") or 0))
        return turn(ellipse(*numbers("cx", "cy", "rx", "ry")), degrees)
    if kind == "point":
        return numbers("cx", "cy")
    if kind not in ("polygon", "polyline"):
        raise Unreadable(f"VIA has no shape {shape['name']!r:.40}; fix or remove the region")
    xs, ys = shape["all_points_x"], shape["all_points_y"]
    if len(xs) != len(ys):
        raise Unreadable(f"{len(xs)} x values but {len(ys)} y values; add the missing ones")
    points = [(float(x), float(y)) for x, y in zip(xs, ys, strict=True)]
    return points if kind == "polygon" or _comes_back(points) else stroke(points)


def _comes_back(points: Sequence[tuple[float, float]]) -> bool:
    """People outline with the polyline tool too, and then end near where they began."""
    length = sum(map(math.dist, points, points[1:]))
    return len(points) > 3 and math.dist(points[0], points[-1]) < length / 3


FORMAT = Format(recognise, with_labels_as_texts(each_file(read)), upright=True)
