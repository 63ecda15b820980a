"""Which of a source's files are labels, and in which format."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from ..files import PHOTO_SUFFIXES
from .label_file import LabelFile, Unreadable
from .names import name_pattern, names_labels, split_named, stem_of
from .record import Record
from .registry import FORMATS

_COMPANION = re.compile(
    r"(?:read[-_ ]?me|licen[cs]e|copying|changelog|notes?|classes|filestate|rec_gt|requirements"
    r"|manifest|rect_gt_.*)(?:\b.*)?",
    re.I,
)


def recognise(file: LabelFile) -> str | None:
    if file.head:
        return next((name for name, format in FORMATS.items() if format.recognise(file)), None)
    return None


def sort_files(
    files: Sequence[LabelFile], wanted: str | None
) -> tuple[dict[str, list[LabelFile]], list[LabelFile], list[LabelFile]]:
    """The files of each format, those that no format recognises, and those of unwanted formats."""
    groups: dict[str, list[LabelFile]] = defaultdict(list)
    unknown: list[LabelFile] = []
    unwanted: list[LabelFile] = []
    for file in files:
        fits = wanted and file.head and FORMATS[wanted].recognise(file)
        if name := wanted if fits else recognise(file):
            (groups[name] if wanted in (None, name) else unwanted).append(file)
        else:
            unknown.append(file)
    if wanted and not groups:
        # The user knows better, and the reader can say what is wrong with each line.
        forced = [file for file in files if len(files) == 1 or not is_companion(file)]
        return {wanted: forced} if forced else {}, [], []
    # A damaged file can look like another format, so each series of files goes with its majority.
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    single = [
        (name, file)
        for name in list(groups)
        if FORMATS[name].per_photo
        for file in groups.pop(name)
    ]
    for name, file in single:
        for key in (name_pattern(file.path), file.folder + file.suffix, file.suffix):
            votes[key][name] += 1
    for name, file in single:
        series = votes[name_pattern(file.path)]
        leader = max(series, key=series.__getitem__)
        groups[leader if series[leader] > 2 * series[name] else name].append(file)
    only_blanks = not groups and not unwanted
    strays = []
    for file in unknown:
        # An empty text file is a photo without text, in the format of the files around it.
        around = votes[file.folder + file.suffix] or votes[file.suffix]
        blank = not file.head and file.suffix in (".txt", ".gt", ".csv") and not is_companion(file)
        if series := votes[name_pattern(file.path)]:
            groups[series.most_common(1)[0][0]].append(file)
        elif blank and (around or only_blanks):
            alone = "msra-td500" if file.suffix == ".gt" else "icdar"
            groups[around.most_common(1)[0][0] if around else alone].append(file)
        else:
            strays.append(file)
    return groups, strays, unwanted


def is_companion(file: LabelFile) -> bool:
    """Whether this is a file that lies beside labels without being any: a README, a photo list."""
    listed = [
        line.lower().endswith(PHOTO_SUFFIXES) for line in file.first_lines[:-1] or file.first_lines
    ]
    return bool(_COMPANION.fullmatch(stem_of(file.name)) or (listed and all(listed)))


def lost_labels(
    strays: Sequence[LabelFile], records: Sequence[Record], photos: Iterable[str]
) -> list[LabelFile]:
    """The unrecognised files that were evidently meant as labels."""
    if not strays:
        return []
    photo_stems = {stem_of(path).casefold() for path in photos}
    files = {record.file for record in records}
    patterns = {name_pattern(file.name) for file in files}
    beside = {file.folder + file.suffix for file in files}
    per_photo = {r.file.folder + r.file.suffix for r in records if FORMATS[r.format].per_photo}
    suffixes = {file.suffix for file in files if file.folder + file.suffix in per_photo}
    lost = []
    for file in strays:
        stem, place = stem_of(file.name), file.folder + file.suffix
        meant = (
            name_pattern(file.name) in patterns
            or (file.suffix in suffixes and file.stem.casefold() in photo_stems)
            or (place in per_photo and (not photo_stems or file.stem != stem))
            or (place in beside and (names_labels(stem) or split_named(file.name)))
        )
        # Lists of names, one a line, are how several tools record their splits.
        names_only = split_named(file.name) and all(
            re.fullmatch(r"[\w./-]+", s) for s in file.first_lines
        )
        if meant and not is_companion(file) and not (names_only and file.suffix == ".txt"):
            lost.append(file)
    return lost


def unrecognised(file: LabelFile) -> Record:
    record = Record(file)
    with record.at(None):
        if file.head.startswith("MATLAB"):
            raise Unreadable(
                "a MATLAB file that is damaged, or neither Total-Text's nor SynthText's"
            )
        number, line = next(file.lines(), (None, ""))
        if file.head.startswith(("{", "[")):
            file.json()
        elif file.head.startswith("<"):
            file.xml()
        found = f"it starts with {line!r:.70}" if line else "it is empty"
        remedy = (
            "name its encoding with --encoding"
            if "\0" in line
            else ("fix it, name its format with --format, or move it away")
        )
        raise Unreadable(f"not in any known label format: {found}; {remedy}", number)
    return record
