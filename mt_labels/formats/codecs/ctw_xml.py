"""CTW1500's training labels of 2020. Their one point a character is no outline, and is not read."""

import re
from collections.abc import Iterator

from mt_labels.formats.label_file import LabelFile, Unreadable
from mt_labels.formats.record import Format, Record, each_file


def recognise(file: LabelFile) -> bool:
    return file.head[0] == "<" and re.search(r"<segs>|<image\s+file=", file.head) is not None


def read(file: LabelFile) -> Iterator[Record]:
    root, lines = file.xml()
    if not (images := list(root.iter("image"))):
        raise Unreadable("expected an <image> element; check --format")
    for image in images:
        # The file's own name is the surer guide: it is what the other readers of this set use.
        record = Record(file, image.get("file") if len(images) > 1 else None)
        for element in image:
            with record.at(lines[element]):
                if (points := element.findtext("segs")) is None:
                    raise Unreadable(f"<{element.tag}> has no <segs>; add its points or remove it")
                record.add(points.replace(",", " ").split(), element.findtext("label", "").strip())
        yield record


FORMAT = Format(recognise, each_file(read), per_photo=True, benchmark="ctw1500")
