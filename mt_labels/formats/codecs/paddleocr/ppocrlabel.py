"""A folder that PPOCRLabel opens: the photos, their labels, and the list of those to keep."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from mt_labels.formats.codecs.json_text import to_json
from mt_labels.formats.writer import OPENCV_READS, Arrangement, Page, WholeSet, Writer
from mt_labels.phrases import some
from mt_labels.sample import Sample

from .write import HOLDS, items

_LABELS, _STATE = "Label.txt", "fileState.txt"
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_CONSTANT = re.compile("true|false|null")


def dump(samples: Sequence[Sample], photos: Sequence[str], whole: WholeSet) -> Iterator[str]:
    for sample, photo in zip(samples, photos, strict=True):
        yield f"{photo}\t{_STRING.sub(_without_constants, to_json(items(sample)))}\n"


def _without_constants(string: re.Match[str]) -> str:
    """PPOCRLabel rewrites JSON's constants as Python's, also inside texts. An escape hides them."""
    return _CONSTANT.sub(lambda word: f"{word[0][:-1]}\\u{ord(word[0][-1]):04x}", string[0])


def arrange(pages: Sequence[Page], whole: WholeSet) -> Arrangement:
    """PPOCRLabel shows one folder, and knows a photo by that folder's name and its own.

    When it saves, it drops the labels of every photo that the state file does not list.
    """
    rows: dict[str, list[tuple[Sample, str]]] = defaultdict(list)
    elsewhere = False
    for page in pages:
        home = posixpath.dirname(page.name)
        for sample, photo in zip(page.samples, page.photos, strict=True):
            path = PurePosixPath(posixpath.normpath(posixpath.join(home, photo)))
            inside = not path.is_absolute() and path.parts[0] != ".."
            elsewhere |= not inside
            folder = posixpath.basename(posixpath.normpath((whole.out / path.parent).as_posix()))
            rows[str(path.parent) if inside else home or "."].append(
                (sample, f"{folder}/{path.name}")
            )
    arranged, states = [], {}
    for folder, pairs in rows.items():
        samples, keys = zip(*pairs, strict=True)
        arranged.append(Page(str(PurePosixPath(folder, _LABELS)), samples, keys))
        states[str(PurePosixPath(folder, _STATE))] = "".join(f"{key}\t1\n" for key in keys)
    advice = (
        f"PPOCRLabel shows these labels once {_LABELS} and {_STATE} are in the photos' own folder"
        if elsewhere
        else f"in PPOCRLabel, open {some(whole.out / folder for folder in rows)}"
    )
    return Arrangement(arranged or pages, states, [advice] if rows else [])


WRITER = Writer(_LABELS, dump, HOLDS, arrange=arrange, photos="beside", suffixes=OPENCV_READS)
