"""One COCO annotation, as label files, results lists and MMOCR 0.x all have it."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from .label_file import LabelFile, Unreadable, lines_of, parse_json
from .record import MALFORMED, Record, coordinates, describe
from .rle import Mask, decode_coco
from .shapes import bezier_pair, box, enclose, turn

_TEXT_KEYS = ("text", "transcription", "utf8_string", "Text", "Transcription")
_IGNORE_KEYS = ("iscrowd", "ignore", "difficult", "illegible", "illegibility")
_IGNORE_CLASS = re.compile(r"###|_*ignored?_*|illegible|unreadable|do_?n.?t.?care", re.I)
_TRUE = (1, "1", "true", "True")
_PLAIN_KEYS = {
    "id",
    "image_id",
    "category_id",
    "segmentation",
    "bbox",
    "area",
    "iscrowd",
    "text",
    "word_id",
}
_ABCNET_UNKNOWN = 95


class Annotation(NamedTuple):
    image: str
    line: int
    points: Sequence[float] = ()
    category: Any = None
    id: Any = None
    word: Any = None
    text: str = ""
    mark: str = ""
    score: float | None = None
    mined: bool = False
    mask: Mask | None = None
    error: str = ""


def parse_annotations(file: LabelFile, *, masks: bool = False) -> Any:
    """The document, with each annotation compacted as soon as it is parsed.

    As dicts and lists, the annotations of a large set would take four times the memory.
    """
    text = file.text()
    lines: Iterator[int] = lines_of("image_id", text)
    images: dict[str, str] = {}

    def compact(item: dict[str, Any]) -> Any:
        if "image_id" not in item:
            return item
        image, line = str(item["image_id"]), next(lines)
        if "file_name" in item and "bbox" not in item and "segmentation" not in item:
            return item
        return parse_annotation(item, images.setdefault(image, image), line, masks=masks)

    return parse_json(text, hook=compact)


def parse_annotation(item: Any, image: str, line: int, *, masks: bool = False) -> Annotation:
    try:
        if item.keys() <= _PLAIN_KEYS and _is_one_polygon(segmentation := item.get("segmentation")):
            # Nearly all annotations of a large set are of this kind.
            get = item.get
            mark = "iscrowd" if get("iscrowd") in _TRUE else ""
            ids = get("category_id"), get("id"), get("word_id")
            return Annotation(
                image,
                line,
                coordinates(segmentation[0]),
                *ids,
                text_in(item) if "text" in item else "",
                mark,
            )
        attributes = item.get("attributes")
        fields = {**attributes, **item} if isinstance(attributes, dict) else item
        points, mask = _shape(fields)
        text = text_in(fields)
        if not text and "rec" in fields:
            text = _abcnet_text(fields["rec"])
        if (score := fields.get("score")) is not None and not math.isfinite(score := float(score)):
            raise Unreadable(f"the score {score} is not a finite number")
        return Annotation(
            image,
            line,
            coordinates(points),
            item.get("category_id"),
            item.get("id"),
            item.get("word_id"),
            text,
            mark_in(fields, crowd=not (mask and attributes)),
            score,
            bool(item.get("model_labelled")),
            mask if masks else None,
        )
    except MALFORMED as error:
        return Annotation(image, line, error=describe(error))


def add_word(record: Record, annotation: Annotation) -> None:
    if annotation.error:
        raise Unreadable(annotation.error)
    record.add(annotation.points, annotation.text, annotation.mark, annotation.score)


def text_in(fields: Mapping[str, Any]) -> str:
    for key in _TEXT_KEYS:
        if fields.get(key) is not None:
            return str(fields[key])
    return ""


def mark_in(fields: Mapping[str, Any], *, crowd: bool = True) -> str:
    """The first flag that is set. CVAT sets iscrowd on every mask, only to say that it is one."""
    for key in _IGNORE_KEYS[not crowd :]:
        if key in fields and fields[key] in _TRUE:
            return key
    return "illegible" if fields.get("legibility") == "illegible" else ""


def class_mark(classes: Iterable[str]) -> str:
    """The first class name that means "leave this out"."""
    return next((name for name in classes if _IGNORE_CLASS.fullmatch(name.strip())), "")


def _is_one_polygon(segmentation: Any) -> bool:
    return type(segmentation) is list and len(segmentation) == 1 and bool(segmentation[0])


def _shape(fields: Mapping[str, Any]) -> tuple[Any, Mask | None]:
    if segmentation := fields.get("segmentation"):
        if isinstance(segmentation, dict):
            mask = decode_coco(segmentation)
            return mask.polygon(), mask
        if not isinstance(segmentation[0], list):
            return segmentation, None
        if any(segmentation):
            pairs = len(segmentation) > 2 and all(len(part) == 2 for part in segmentation)
            return segmentation if pairs else enclose(segmentation), None
    if polygon := fields.get("polys"):
        return polygon, None
    if control := fields.get("bezier_pts"):
        return bezier_pair(control), None
    x, y, width, height, *angle = map(float, fields["bbox"])
    if angle:
        # Detectron2's turned box: the centre, the size, and degrees counter-clockwise.
        (degrees,) = angle
        return turn(
            box(x - width / 2, y - height / 2, x + width / 2, y + height / 2), -degrees
        ), None
    return turn(box(x, y, x + width, y + height), fields.get("rotation")), None


def _abcnet_text(codes: Sequence[int]) -> str:
    """Places in printable ASCII, then padding."""
    padding = max(codes[-1] if codes else 0, _ABCNET_UNKNOWN + 1)
    letters = takewhile(lambda code: code != padding, codes)
    return "".join(chr(32 + code) if 0 <= code < _ABCNET_UNKNOWN else "\ufffd" for code in letters)
