"""The label files that recognisers' trainers take along with crops."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Crop:
    file: str
    text: str
    photo: str
    instance: int
    model_labelled: bool


def _paddleocr(crops: Sequence[Crop]) -> dict[str, str]:
    return {"rec_gt.txt": "".join(f"images/{crop.file}\t{crop.text}\n" for crop in crops)}


def _doctr(crops: Sequence[Crop]) -> dict[str, str]:
    # Escaped, since some releases open the file in the system's own encoding.
    return {"labels.json": json.dumps({crop.file: crop.text for crop in crops}, indent=0) + "\n"}


def _imagefolder(crops: Sequence[Crop]) -> dict[str, str]:
    rows = ({"file_name": f"images/{crop.file}", **vars(crop)} for crop in crops)
    lines = (json.dumps({key: row[key] for key in row if key != "file"}) + "\n" for row in rows)
    return {"metadata.jsonl": "".join(lines)}


LAYOUTS: dict[str, Callable[[Sequence[Crop]], dict[str, str]]] = {
    "paddleocr": _paddleocr,
    "doctr": _doctr,
    "imagefolder": _imagefolder,
}


def label_files(by_folder: Mapping[str, Sequence[Crop]], to: str) -> dict[str, str]:
    """The contents of each file by its name, for crops by their split's folder."""
    files = {
        folder + name: text
        for folder, crops in by_folder.items()
        if crops
        for name, text in LAYOUTS[to](crops).items()
    }
    if to == "paddleocr":
        letters = {letter for crops in by_folder.values() for crop in crops for letter in crop.text}
        files["dict.txt"] = "".join(f"{letter}\n" for letter in sorted(letters - {" "}))
    return files
