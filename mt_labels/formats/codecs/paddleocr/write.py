"""Samples as PaddleOCR's lines."""

from collections.abc import Iterator, Sequence

from mt_labels.formats.codecs import rules
from mt_labels.formats.codecs.json_text import pairs, text_or_mark, to_json
from mt_labels.formats.writer import EVERYTHING, WholeSet, Writer
from mt_labels.sample import Sample


def dump(samples: Sequence[Sample], photos: Sequence[str], whole: WholeSet) -> Iterator[str]:
    for sample, photo in zip(samples, photos, strict=True):
        items = [
            {
                "transcription": text_or_mark(sample, i),
                "points": pairs(polygon),
                "difficult": bool(sample.ignore[i]),
                **({"key_cls": sample.classes[i]} if sample.classes[i] else {}),
                **rules.instance_fields(sample, i, "paddleocr"),
            }
            for i, polygon in enumerate(sample.polygons)
        ]
        yield f"{photo}\t{to_json(items)}\n"


WRITER = Writer("Label.txt", dump, EVERYTHING - {"characters", "ignored texts"})
