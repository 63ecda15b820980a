"""ICDAR2019's ArT and LSVT: one JSON object from each photo's stem to its instances."""

import re
from collections.abc import Iterator

from mt_labels.formats.label_file import LINE, LabelFile
from mt_labels.formats.record import Format, Record, each_file

from . import rules


def read(file: LabelFile) -> Iterator[Record]:
    for name, items in file.json("points").items():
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


FORMAT = Format(
    lambda file: re.match(r'\{\s*"[^"]+"\s*:\s*\[\s*[{\]]', file.head) and file.has_key("points"),
    each_file(read),
)
