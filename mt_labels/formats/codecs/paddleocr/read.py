"""PaddleOCR's lines as records."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from mt_labels.formats.codecs import rules
from mt_labels.formats.label_file import LabelFile, Unreadable, parse_json
from mt_labels.formats.record import Options, Record, each_file
from mt_labels.io.files import PHOTO_SUFFIXES

_READ_KEYS = ("points", "key_cls", "label")
_PHOTO = "|".join(map(re.escape, PHOTO_SUFFIXES))
_START = re.compile(rf'([^\t"]+(?=\t)|[^\t"]+?(?:{_PHOTO}))[\s,;]*(?=\[\s*(?:[{{\[\]]|$))', re.I)
_CROP = re.compile(rf"[^\t]+(?:{_PHOTO})\t", re.I)
_END = re.compile(r"(?:\}\s*|\[\s*|\]\s*\]\s*)\]$")


def recognise(file: LabelFile) -> bool:
    listed = any(map(_START.match, file.first_lines))
    return listed and file.suffix not in (".json", ".xml") and not lists_crops(file)


def lists_crops(file: LabelFile) -> bool:
    """Whether this is a recognition list: a crop's path, a tab and its text, which may be ``[``."""
    if file.name.lower() == "rec_gt.txt":
        return True
    crops = [line for line in file.first_lines if _CROP.match(line) and '"points"' not in line]
    worded = [line for line in crops if not _START.match(line)]
    return len(worded) > len(file.first_lines) / 2


def read(files: Sequence[LabelFile], options: Options) -> Iterator[Record]:
    return each_file(_read_one)(files, options)


def _read_one(file: LabelFile) -> Iterator[Record]:
    for number, entry in _entries(file):
        match = _START.match(entry)
        record = Record(file, match[1].strip() if match else entry.split()[0][:80])
        with record.at(number):
            if not match:
                raise Unreadable(
                    f"expected a photo's path, a tab and a JSON list, found {entry!r:.90}; "
                    "fix or remove the line"
                )
            for item in parse_json(entry[match.end() :], number):
                fields = {"points": item} if isinstance(item, list) else item
                # Sets without transcriptions have the class number 0 in their place.
                text = fields.get("transcription") or ""
                # Some versions of PPOCRLabel set this on every box that a person drew.
                if not fields.get("difficult", True):
                    del fields["difficult"]
                attributes = rules.attributes_in(fields, _READ_KEYS, "paddleocr")
                if fields.get("ignore"):  # PaddleOCR trains on these too.
                    attributes["ignore"] = fields["ignore"]
                record.add(
                    fields["points"],
                    text,
                    "*" if text == "*" else "",
                    fields.get("score"),
                    class_name=_class_in(fields),
                    attributes=attributes,
                    model_labelled=rules.model_made(fields),
                )
        yield record


def _class_in(fields: Mapping[str, Any]) -> str:
    """PPOCRLabel's key, or PaddleOCR's own. The former is "None" where nobody chose one."""
    name = str(fields.get("key_cls") or fields.get("label") or "")
    return "" if name == "None" else name


def _entries(file: LabelFile) -> Iterator[tuple[int, str]]:
    """Each line, joined with those that an editor wrapped it over."""
    first = 0
    parts: list[str] = []
    for number, line in file.lines():
        if parts and (
            _START.match(line) or _END.search(parts[-1][-40:]) or not _START.match(parts[0])
        ):
            yield first, "\n".join(parts)
            parts = []
        first = first if parts else number
        parts.append(line)
    if parts:
        yield first, "\n".join(parts)
