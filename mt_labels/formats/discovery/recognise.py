"""Which of a source's files are labels, and in which format."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

from mt_labels.formats.codecs.columns import find_header
from mt_labels.formats.codecs.paddleocr.read import lists_crops
from mt_labels.formats.label_file import LabelFile
from mt_labels.formats.record import Record
from mt_labels.formats.registry import DOCUMENTS, FORMATS
from mt_labels.io.files import PHOTO_SUFFIXES
from mt_labels.names import name_pattern, names_labels, odd_words, split_named, split_of, stem_of

_COMPANION = re.compile(
    r"(?:read[-_ ]?me|licen[cs]e|copying|changelog|notes?|classes|filestate|rec_gt|requirements"
    r"|manifest|rect_gt_.*|(?:predefined_classes|class_list|label_?map|label_colors|dict|mets"
    r"|dataset_(?:infos?|meta)))(?:\b.*)?",
    re.I,
)
_NOT_DOCUMENTS = {name: format for name, format in FORMATS.items() if name not in DOCUMENTS}
_WEB_PAGES = (".html", ".xhtml")


def recognise(file: LabelFile) -> str | None:
    if file.head and file.suffix != ".box":
        for name, format in (FORMATS if file.head[0] in "<{[" else _NOT_DOCUMENTS).items():
            if format.recognise(file):
                return name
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
        elif file.suffix not in _WEB_PAGES or len(files) == 1:
            unknown.append(file)
    if wanted and not groups:
        # The user knows better, and the reader can say what is wrong with each line.
        forced = [file for file in files if len(files) == 1 or not is_companion(file)]
        return {wanted: forced} if forced else {}, [], []
    # Damaged lines can look like another format, so each series of files goes with its majority.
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
        outvoted = series[leader] > 2 * series[name] and not _names_its_fields(file)
        groups[leader if outvoted else name].append(file)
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


def _names_its_fields(file: LabelFile) -> bool:
    return file.head[0] in "<{" or find_header(file) is not None


def is_empty_list(file: LabelFile, has_photo: Callable[[str], bool]) -> bool:
    """Whether this is a list of photos that nobody has filled yet, such as PPOCRLabel's."""
    if file.head or file.suffix not in (".txt", ".csv"):
        return False
    stem = stem_of(file.name)
    general = (names_labels(stem) or split_named(stem)) and not odd_words(stem)
    return bool(general) and not re.search(r"\d|^gt_", stem) and not has_photo(file.stem)


def is_companion(file: LabelFile) -> bool:
    """Whether this is a file that lies beside labels without being any: a README, a photo list."""
    listed = [
        line.lower().endswith(PHOTO_SUFFIXES) for line in file.first_lines[:-1] or file.first_lines
    ]
    named = _COMPANION.fullmatch(stem_of(file.name))
    return bool(named or (listed and all(listed)) or lists_crops(file))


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

    labelled = {(split_of(file.folder), file.stem) for file in per_photo}

    def is_lost(file: LabelFile) -> bool:
        # A folder of something else about each photo, as SROIE's key fields are.
        if _place(file) not in places and (split_of(file.folder), file.stem) in labelled:
            return False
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
    names_only = all(re.fullmatch(r"[\w./-]+(?:\s+-?[01])?", line) for line in file.first_lines)
    return file.suffix == ".txt" and split_named(file.name) is not None and names_only
