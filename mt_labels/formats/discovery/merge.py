"""One record and one unique name for each photo."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from mt_labels.errors import InputError
from mt_labels.formats.codecs.shapes import words_of
from mt_labels.formats.label_file import posix
from mt_labels.formats.record import Record
from mt_labels.formats.registry import FORMATS
from mt_labels.io.files import READ_ERRORS, as_file, file_length
from mt_labels.names import pairing_key

_CHARACTERS = "icdar2013-characters"
_MOST_VERSIONS = 8


def join_records(records: Sequence[Record], source: Path) -> list[Record]:
    """Join the parts of a benchmark that describe one photo, and refuse rival exports."""
    formats = {record.format for record in records if record.format}
    groups: dict[str, list[Record]] = defaultdict(list)
    for record in records:
        groups[_identity(record, mixed=len(formats) > 1)].append(record)
    dropped: set[Record] = set()
    rivals: set[str] = set()
    for group in groups.values():
        if len(group) == 1:
            continue
        # One photo may be listed in two splits: that is a leak for `check` to find.
        for split in {record.split for record in group} - {None} or {None}:
            same = [record for record in group if record.split in (split, None)]
            kept = _join(_without_repeats(same))
            dropped.update(set(same) - set(kept))
            readable = [record for record in kept if record.format and not _whole_file(record)]
            if len({_export(record) for record in readable}) > 1:
                rivals.update(map(_export, readable))
            elif len(kept) > 1:
                for record, other in zip(kept, [kept[1], *[kept[0]] * len(kept)], strict=False):
                    if not record.problems:
                        place = other.file.shown + (f":{other.line}" if other.line else "")
                        message = f"{record.name} is labelled twice, here and at {place}; keep one"
                        record.fail(message, record.line)
    for original, copy in _split_copies([record for record in records if record not in dropped]):
        if original.same_labels(copy):
            dropped.add(original)
            copy.note(
                f"{original.file.name} repeats the labels of the split lists, and they count once"
            )
        else:
            rivals.update(map(_export, (original, copy)))
    if rivals:
        raise InputError(
            f"{source} holds several exports of the same photos:\n"
            + "".join(f"  {export}\n" for export in sorted(rivals))
            + "Name the one to read, or choose with --format."
        )
    return [record for record in records if record not in dropped]


def give_names(records: Sequence[Record]) -> None:
    """Lengthen the names that repeat within a split, by folders and at last by the suffix."""
    groups = defaultdict(list)
    for record in records:
        groups[record.split, record.name].append(record)
    for (_, name), group in groups.items():
        if len(group) == 1:
            continue
        paths = [_path(record).split("/") for record in group]
        folders = [[part for part in path[:-1] if part not in ("", ".", "..")] for path in paths]
        distinct = len(set(map(tuple, folders)))
        depth = next(
            n for n in range(1000) if len({tuple(f[::-1][:n]) for f in folders}) == distinct
        )
        names = ["/".join([*folder[::-1][:depth][::-1], name]) for folder in folders]
        counts = Counter(names)
        for record, path, longer in zip(group, paths, names, strict=True):
            record.note("a name that repeats is lengthened by its folders or its suffix")
            record.name = longer if counts[longer] == 1 else longer.removesuffix(name) + path[-1]


def _without_repeats(records: list[Record]) -> list[Record]:
    """Of records that say the same, the one that knows its split."""
    kept: list[Record] = []
    for record in sorted(records, key=lambda record: record.split is None):
        # Past the first few that differ, the photo is refused whatever the rest say.
        if twin := next(
            (other for other in kept[:_MOST_VERSIONS] if other.same_labels(record)), None
        ):
            twin.note("a photo that is listed again with the same labels counts once")
        else:
            kept.append(record)
    return kept


def _split_copies(records: Sequence[Record]) -> Iterator[tuple[Record, Record]]:
    """PPOCRLabel's splitter copies the photos into folders, and leaves the originals listed."""
    listed = [record for record in records if record.format == "paddleocr" and not record.problems]
    copies = defaultdict(list)
    for record in listed:
        if record.split:
            copies[record.name].append(record)
    for record in listed:
        if not record.split:
            twins = (copy for copy in copies.get(record.name, ()) if _same_photo(record, copy))
            yield from ((record, copy) for copy in islice(twins, 1))


def _same_photo(one: Record, other: Record) -> bool:
    if one.photo is None or other.photo is None:
        return bool(one.rows) and one.same_labels(other)
    with suppress(*READ_ERRORS):
        first, second = as_file(one.photo), as_file(other.photo)
        return (
            file_length(first) == file_length(second) and first.read_bytes() == second.read_bytes()
        )
    return False


def _join(records: list[Record]) -> list[Record]:
    by_format = {record.format: record for record in records}
    if {"total-text", "total-text-mat"} <= by_format.keys():
        records = [record for record in records if record.format != "total-text-mat"]
        records[0].note("the text file is read, and its MATLAB twin passed over")
    if len(records) == 2 and _CHARACTERS in by_format and len(by_format) == 2:
        letters = by_format[_CHARACTERS]
        (words,) = (record for record in records if record is not letters)
        if letters.problems or words.problems:
            return [record for record in records if record.problems]
        if letters.characters:
            words.note("characters from a second file are joined to the words that cover them")
            owners = words_of(letters.characters.polygons, words.shapes.polygons())
            words.characters = replace(letters.characters, words=owners)
        return [words]
    return records


def _identity(record: Record, *, mixed: bool) -> str:
    if record.photo is not None:
        return posix(record.photo)
    if _whole_file(record):
        return record.file.path
    return pairing_key(record.name) if mixed else _path(record)


def _path(record: Record) -> str:
    if record.photo is not None:
        return posix(record.photo)
    return record.reference or f"{record.file.folder}/{record.file.photo_name}"


def _whole_file(record: Record) -> bool:
    """Whether the record stands for a file of many photos that could not be read."""
    return record.reference is None and not (record.format and FORMATS[record.format].per_photo)


def _export(record: Record) -> str:
    path = Path(record.file.shown)
    return f"{path.parent if FORMATS[record.format].per_photo else path} ({record.format})"
