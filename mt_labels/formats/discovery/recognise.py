"""Which of a source's files are labels, and in which format."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from mt_labels.formats.label_file import LabelFile, Unreadable
from mt_labels.formats.record import Record
from mt_labels.formats.registry import FORMATS
from mt_labels.io.files import PHOTO_SUFFIXES
from mt_labels.names import name_pattern, names_labels, split_named, stem_of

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
        for key in (name_pattern(file.path), _place(file), file.suffix):
            votes[key][name] += 1
    for name, file in single:
        series = votes[name_pattern(file.path)]
        leader = max(series, key=series.__getitem__)
        groups[leader if series[leader] > 2 * series[name] else name].append(file)
    only_blanks = not groups and not unwanted
    strays = []
    for file in unknown:
        # An empty text file is a photo without text, in the format of the files around it.
        around = votes[_place(file)] or votes[file.suffix]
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
    per_photo = {record.file for record in records if FORMATS[record.format].per_photo}
    series = {name_pattern(file.name) for file in files}
    places = {_place(file) for file in files}
    per_photo_places = {_place(file) for file in per_photo}
    per_photo_suffixes = {file.suffix for file in per_photo}

    def is_lost(file: LabelFile) -> bool:
        stem = stem_of(file.name)
        in_a_series = name_pattern(file.name) in series
        named_for_photo = file.suffix in per_photo_suffixes and file.stem.casefold() in photo_stems
        has_affix = file.stem != stem
        among_labels = _place(file) in per_photo_places and (has_affix or not photo_stems)
        named_as_labels = _place(file) in places and (names_labels(stem) or split_named(file.name))
        meant = in_a_series or named_for_photo or among_labels or named_as_labels
        return bool(meant) and not is_companion(file) and not _is_split_list(file)

    return list(filter(is_lost, strays))


def _place(file: LabelFile) -> str:
    """The same for the files of one kind in one folder."""
    return file.folder + file.suffix


def _is_split_list(file: LabelFile) -> bool:
    """Lists of names, one a line, are how several tools record their splits."""
    names_only = all(re.fullmatch(r"[\w./-]+", line) for line in file.first_lines)
    return file.suffix == ".txt" and split_named(file.name) is not None and names_only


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
