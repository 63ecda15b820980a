"""Every format by name. Files are offered to them in this order, the most particular first."""

from mt_labels.errors import InputError

from .coco import read as coco
from .coco import results as coco_results
from .codecs import (
    art,
    ctw_xml,
    cvat,
    doctr,
    hiertext,
    icdar,
    icdar_characters,
    label_studio,
    labelme,
    mmocr,
    msra,
    paddleocr,
    synthtext,
    textocr,
    total_text,
    yolo,
)
from .record import Format

FORMATS: dict[str, Format] = {
    "synthtext": synthtext.FORMAT,
    "total-text-mat": total_text.MATLAB,
    "ctw1500-xml": ctw_xml.FORMAT,
    "cvat": cvat.FORMAT,
    "paddleocr": paddleocr.FORMAT,
    "labelme": labelme.FORMAT,
    "mmocr": mmocr.FORMAT,
    "hiertext": hiertext.FORMAT,
    "textocr": textocr.FORMAT,
    "label-studio": label_studio.FORMAT,
    "mmocr-lines": mmocr.LINES,
    "coco": coco.FORMAT,
    "coco-results": coco_results.FORMAT,
    "doctr": doctr.FORMAT,
    "art": art.FORMAT,
    "total-text": total_text.TEXT,
    "yolo": yolo.FORMAT,
    "icdar2013-characters": icdar_characters.FORMAT,
    "msra-td500": msra.FORMAT,
    "icdar": icdar.FORMAT,
    # The layouts that "icdar" tells apart by itself, for when it must be overruled.
    "icdar2015": icdar.QUADS,
    "icdar2013": icdar.BOXES,
    "polygons": icdar.POLYGONS,
    "mlt": icdar.MLT,
    "ctw1500": icdar.CTW,
    "ctw1500-2017": icdar.CTW_2017,
    # Read as one of the above, but written in a way of their own.
    "ppocrlabel": paddleocr.PPOCRLABEL,
    "rrc": icdar.RRC,
}
_ALIASES = {
    "abcnet": "coco",
    "cvat-xml": "cvat",
    "icdar-text": "icdar",
    "labelstudio": "label-studio",
    "paddle": "paddleocr",
    "ppocr": "paddleocr",
    "textfusenet": "coco",
    "x-anylabeling": "labelme",
    "yolo-obb": "yolo",
}


def format_name(name: str, *, writing: bool = False) -> str:
    """The key in `FORMATS` for a name as a user typed it."""
    key = name.strip().lower().replace("_", "-").replace(" ", "-")
    key = _ALIASES.get(key, key)
    known = sorted(key for key, format in FORMATS.items() if format.writer or not writing)
    if key not in known:
        verb = "write" if writing else "read"
        raise InputError(f"cannot {verb} the format {name!r}; choose from {', '.join(known)}")
    return key
