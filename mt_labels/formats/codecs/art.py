"""ICDAR2019's ArT and LSVT: one JSON object from each photo's stem to its instances."""

import re
from collections.abc import Iterator

from mt_labels.formats.label_file import LINE, Foreign, LabelFile
from mt_labels.formats.record import Format, Options, Record, each_file_with
from mt_labels.names import stem_of
from mt_labels.phrases import some

from . import rules

_FIRST_KEY = re.compile(r'\{\s*"([^"]+)"\s*:\s*\[\s*[{\]]')
_FIELD = re.compile(
    r"(?:[a-z]+_)*(?:annotation|block|boxe?|data|detection|field|instance|item|label|line|mark"
    r"|object|ocr|polygon|prediction|region|result|shape|text|word)s?(?:_[a-z]+)*",
    re.I,
)


def recognise(file: LabelFile) -> bool:
    match = _FIRST_KEY.match(file.head)
    return match is not None and not _FIELD.fullmatch(match[1]) and file.has_key("points")


def read(file: LabelFile, options: Options) -> Iterator[Record]:
    document = file.json("points")
    # In a file that is named after a photo, the keys are fields and not photos.
    if options.has_photo(file.stem) and not any(options.has_photo(stem_of(k)) for k in document):
        raise Foreign(f"it has the keys {some(document)}")
    for name, items in document.items():
        record = Record(file, name)
        with record.at(None):
            for item in items:
                with record.at(item.get(LINE)):
                    record.add(
                        item["points"],
                        rules.text_in(item),
                        rules.mark_in(item),
                        item.get("confidence"),
                        attributes=rules.attributes_in(item, ("points", "confidence"), "art"),
                    )
        yield record


FORMAT = Format(recognise, each_file_with(read))
