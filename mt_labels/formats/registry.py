"""Every format by name. Files are offered to them in this order, the most particular first."""

from ..errors import InputError
from . import coco, coco_results, ctw_xml, icdar, icdar_characters, msra, total_text
from .record import Format

FORMATS: dict[str, Format] = {
    "total-text-mat": total_text.MATLAB,
    "ctw1500-xml": ctw_xml.FORMAT,
    "coco": coco.FORMAT,
    "coco-results": coco_results.FORMAT,
    "total-text": total_text.TEXT,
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
}
_ALIASES = {
    "paddle": "paddleocr",
    "ppocr": "paddleocr",
    "ppocrlabel": "paddleocr",
    "labelstudio": "label-studio",
    "x-anylabeling": "labelme",
    "textfusenet": "coco",
    "abcnet": "coco",
    "icdar-text": "icdar",
    "cvat-xml": "cvat",
    "yolo-obb": "yolo",
}


def format_name(name: str, *, writing: bool = False) -> str:
    """The key in `FORMATS` for a name as a user typed it."""
    key = name.strip().lower().replace("_", "-").replace(" ", "-")
    key = _ALIASES.get(key, key)
    known = [key for key, format in FORMATS.items() if format.writer or not writing]
    if key not in known:
        verb = "write" if writing else "read"
        raise InputError(
            f"cannot {verb} the format {name!r}; choose from {', '.join(sorted(known))}"
        )
    return key
