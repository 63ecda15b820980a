"""What the names of files and folders say: which photo, which split, labels or photos."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from mt_labels.io.files import PHOTO_SUFFIXES

LABEL_SUFFIXES = (
    *(".txt", ".gt", ".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xml", ".mat"),
    *(".hocr", ".html", ".xhtml", ".box", ".gz"),
)
_SUFFIXES = PHOTO_SUFFIXES + LABEL_SUFFIXES
_AFFIX = re.compile(r"^(?:poly_gt|rect_gt|gt|res|det|pred)_(?=.)|(?<=.)_gt$", re.I)
_ILLEGAL = re.compile(r'[\x00-\x1f<>:"|?*]|(?:^|(?<=/))\.')
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-(?=.)")
_ZEROS = re.compile(r"(?<!\d)0+(?=\d)")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_ADDRESS = re.compile(r"\w\w+://|/data/(?:upload|local-files)/")
_SPLITS = {
    **dict.fromkeys(("train", "training", "trainval", "trainset"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "valset"), "val"),
    **dict.fromkeys(("test", "testing", "testset"), "test"),
}
_PHOTO_WORD = re.compile(r"(?:image|img|photo|pic|picture|jpe?g|png|scan|frame|upload)s?|media")
_LABEL_WORD = re.compile(
    r"(?:gt|label|ann|anno|annot|annotation|groundtruth|truth|txt|json|xml|mat|polygon|instance)s?"
    r"|labelme|ground|format"
)
_FILLER_WORD = re.compile(
    r"data|dataset|set|split|part|batch|full|all|task|v|text|det|word|my|raw|original|curve"
    r"|ch|challenge|ctw|icdar|localization|transcription"
)


@lru_cache(maxsize=1 << 14)
def stem_of(path: str) -> str:
    """The last part of a path without its suffixes: ``a/img1.jpg.txt`` gives ``img1``."""
    stem = path.rpartition("/")[2]
    while stem.lower().endswith(_SUFFIXES) and stem.rfind(".") > 0:
        stem, _, suffix = stem.rpartition(".")
        if f".{suffix.lower()}" in PHOTO_SUFFIXES:
            break
    return stem


def may_hold_labels(path: str) -> bool:
    """By the suffix, or the one before ``.gz``."""
    return path.lower().removesuffix(".gz").endswith(LABEL_SUFFIXES)


def without_affix(stem: str) -> str:
    """``gt_img_1`` and ``img_1_GT`` give ``img_1``."""
    return _AFFIX.sub("", stem, count=1)


def pairing_key(name: str) -> str:
    """What the names of a photo, its labels and its detections have in common.

    >>> pairing_key("poly_gt_IMG007.jpg.txt"), pairing_key("a/res_img7")
    ('img7', 'a/img7')
    """
    name = legal_name(name)
    stem = stem_of(name).strip()
    while (bare := without_affix(stem)) != stem:
        stem = bare
    return fold(_ZEROS.sub("", name[: name.rfind("/") + 1] + stem))


def upload_key(stem: str) -> str:
    """A name without what uploading does to it: a random prefix, and ``_`` for spaces."""
    return fold(re.sub(r"[\s_()]+", "_", _UPLOAD_PREFIX.sub("", unquote(stem))).strip("_"))


def legal_name(name: str) -> str:
    """A relative path that stays inside its folder and is legal on every system.

    >>> legal_name("../shot 12:30")
    'shot 12_30'
    """
    if "/" in name or "\\" in name or not name.strip(". "):
        name = "/".join(part for part in re.split(r"[/\\]", name) if part.strip(". ")) or "_"
    return _ILLEGAL.sub("_", name)


def shared_start(first: Iterable[str], second: Iterable[str]) -> int:
    """How many parts two paths begin with alike."""
    count = 0
    for a, b in zip(first, second, strict=False):
        if a != b:
            break
        count += 1
    return count


def fold(name: str) -> str:
    """A name without case, and with accents composed: macOS stores them apart."""
    return unicodedata.normalize("NFC", name).casefold()


def clean_reference(reference: str) -> str:
    """A photo's path from a Windows path, a URL, or Label Studio's ``?d=`` address."""
    if _ADDRESS.match(reference):
        with suppress(ValueError):
            address = urlsplit(reference)
            local = re.search(r"(?:^|&)d=([^&]*)", address.query)
            reference = unquote(local[1] if local else address.path, errors="surrogateescape")
    return reference.replace("\\", "/")


def name_pattern(path: str) -> str:
    """The same for the files of one series: ``gt_img_#.txt``."""
    return re.sub(r"\d+", "#", path).lower()


@lru_cache(maxsize=4096)
def split_named(name: str) -> str | None:
    """The split that a file or folder is named for: ``train_images``, not ``train station``."""
    words = _words(name)
    found = {_SPLITS[word] for word in words if word in _SPLITS}
    if name.lower() == "gt_ctw1500":
        return "test"
    if len(found) != 1:
        return "train" if found == {"train", "val"} else None
    odd = odd_words(name)
    is_file = name.lower().endswith((*LABEL_SUFFIXES, ".zip"))
    inner = words[0] not in _SPLITS and sum(word not in odd for word in words) > 1
    return found.pop() if is_file or not odd or inner or words[-1] in _SPLITS else None


@lru_cache(maxsize=4096)
def split_of(path: str, top: str = "") -> str | None:
    """The innermost split named in a path, from the folder ``top`` down."""
    return split_named(split_giver(path, top))


@lru_cache(maxsize=4096)
def split_giver(path: str, top: str = "") -> str:
    """The name of the file or folder that gives a path its split; empty if none does."""
    parts, above = PurePosixPath(path).parts, PurePosixPath(top).parts
    start = min(shared_start(parts, above), max(len(above) - 1, 0))
    return next(filter(split_named, reversed(parts[start:])), "")


@lru_cache(maxsize=4096)
def names_photos(name: str) -> bool:
    return any(map(_PHOTO_WORD.fullmatch, _words(name)))


@lru_cache(maxsize=4096)
def names_labels(name: str) -> bool:
    return any(map(_LABEL_WORD.fullmatch, _words(name)))


@lru_cache(maxsize=4096)
def odd_words(name: str) -> frozenset[str]:
    """The words that make a folder someone's own: ``receipts`` in ``receipts_train_images``."""
    usual = _PHOTO_WORD, _LABEL_WORD, _FILLER_WORD
    words = (word for word in _words(name.removesuffix(".zip")) if word not in _SPLITS)
    return frozenset(word for word in words if not any(p.fullmatch(word) for p in usual))


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]
