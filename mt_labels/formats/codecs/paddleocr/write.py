"""Samples as PaddleOCR's lines."""

from collections.abc import Iterator, Sequence
from typing import Any

from mt_labels.formats.codecs import rules
from mt_labels.formats.codecs.json_text import pairs, says_more, to_json
from mt_labels.formats.codecs.outlines import three_points
from mt_labels.formats.record import IGNORE_TEXT
from mt_labels.formats.writer import EVERYTHING, WholeSet, Writer
from mt_labels.sample import Sample

HOLDS = EVERYTHING - {"characters", "ignored texts"}


def dump(samples: Sequence[Sample], photos: Sequence[str], whole: WholeSet) -> Iterator[str]:
    for sample, photo in zip(samples, photos, strict=True):
        yield f"{photo}\t{to_json(items(sample))}\n"


def items(sample: Sample) -> list[dict[str, Any]]:
    rows = zip(sample.polygons, sample.texts, sample.ignore.tolist(), strict=True)
    found: list[dict[str, Any]] = [
        {"transcription": IGNORE_TEXT if ignored else text, "points": pairs(p), "difficult": False}
        for p, text, ignored in rows
    ]
    if any(sample.classes) or says_more(sample):
        for row, item in enumerate(found):
            item["difficult"] = sample.attributes[row].get("difficult") in rules.TRUE
            item |= {"key_cls": sample.classes[row]} if sample.classes[row] else {}
            item |= rules.instance_fields(sample, row, "paddleocr", ["difficult"])
    return found


WRITER = Writer("Label.txt", dump, HOLDS, fit=three_points, exif="disputed")
