"""What to say of files that no format reads."""

import re
from collections.abc import Sequence

from mt_labels.errors import LabelError, Problem
from mt_labels.formats.label_file import Foreign, LabelFile, Unreadable, parse_json
from mt_labels.formats.record import Record
from mt_labels.phrases import counted

WHAT_WE_READ = (
    "We read COCO, YOLO, Pascal VOC, LabelMe, Label Studio, CVAT, VIA, PaddleOCR, MMOCR, docTR, "
    "Hugging Face metadata, PAGE-XML, ALTO, hOCR, Tesseract TSV, FUNSD, WildReceipt, tables with "
    "named columns, ICDAR and DOTA lines, and the scene-text benchmarks.\n"
    "Export one of these, or see docs/formats.md#adding-a-format."
)
_KNOWN = {
    "a Tesseract box file": r"\A\S{1,8}(?: -?\d+){5}\s*$|\AWordStr ",
    "the XML of SVT and ICDAR2003": r"<taggedRectangle",
    "a table without a line of column names": r"\A[^\n]*\.(?i:jpe?g|png)\"?(?:[,;\t ]+[\d.]+){4}",
    "DAVAR's JSON": r'"content_ann"\s*:',
    "CORD's JSON": r'\\?"valid_line\\?"\s*:',
    "VIA 3's JSON": r'"vid_list"\s*:',
    "Google Vision's JSON": r'"(?:textAnnotations|fullTextAnnotation)"\s*:',
    "Amazon Textract's JSON": r'"BlockType"\s*:',
    "Azure's JSON": r'"(?:analyzeResult|readResults?)"\s*:',
    "Supervisely's JSON": r'"classTitle"\s*:',
}


def unrecognised(file: LabelFile) -> Record:
    """A record whose problem tells a damaged file from a sound one of another kind."""
    record = Record(file)
    with record.at(None):
        if file.head.startswith("MATLAB"):
            raise Unreadable(
                "a MATLAB file that is damaged, or neither Total-Text's nor SynthText's"
            )
        number, line = next(file.lines(), (None, ""))
        if not line:
            raise Unreadable("it is empty; export it again, or move it away")
        if "\0" in line:
            raise Unreadable(f"not {file.encoding} text; name its encoding with --encoding", number)
        _parse(file, line)
        raise Foreign(f"not in any known label format: {_looks(file, line)}", number)
    return record


def refuse_foreign(records: Sequence[Record]) -> None:
    """One message for a set of which nothing could be read, since it is in another format."""
    foreign = [record for record in records if record.foreign]
    if not foreign or any(r.rows or (r.file.head and not r.problems) for r in records):
        return
    if len(records) == 1 and records[0].reference:
        return  # One damaged photo, in a file that was understood far enough to name it.
    first, others = foreign[0], len({record.file for record in foreign}) - 1
    message, line = first.problems[0]
    if first.format:
        message = f"resembles {first.format}, but {message.partition('; ')[0]}"
    likewise = f" (and {counted(others, 'other file')})" if others else ""
    raise LabelError([Problem(first.file.shown, message + likewise, line)], WHAT_WE_READ)


def _parse(file: LabelFile, first_line: str) -> None:
    if file.head.startswith("<") and file.root != "html":
        file.xml()
    elif file.head.startswith(("{", "[")) and file.suffix in (".json", ".jsonl", ".ndjson"):
        try:
            parse_json(first_line)
        except Unreadable:
            file.json()


def _looks(file: LabelFile, first_line: str) -> str:
    for kind, pattern in _KNOWN.items():
        if re.search(pattern, file.head, re.M):
            return f"it seems to be {kind}"
    if file.root:
        return f"XML whose root is <{file.root}>"
    start = " ".join(file.head[:400].split()) if len(first_line) < 3 else first_line
    return f"it starts with {start!r:.70}"
