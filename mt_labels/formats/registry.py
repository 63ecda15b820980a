"""Every format by name. Files are offered to them in this order, the most particular first."""

from mt_labels.errors import InputError

from .coco import read as coco
from .coco import results as coco_results
from .codecs import (
    alto,
    art,
    ctw_xml,
    cvat,
    doctr,
    funsd,
    hiertext,
    hocr,
    huggingface,
    icdar,
    icdar_characters,
    label_studio,
    labelme,
    mmocr,
    msra,
    paddleocr,
    paddleocr_result,
    page_xml,
    synthtext,
    table,
    tesseract,
    textocr,
    total_text,
    via,
    voc,
    wildreceipt,
    yolo,
)
from .codecs.icdar.layout import DOTA, INDEXED, PICK, XYWH
from .codecs.icdar.read import variant
from .codecs.yolo.read import PIXELS as YOLO_PIXELS
from .record import Format

DOCUMENTS: dict[str, Format] = {
    "ctw1500-xml": ctw_xml.FORMAT,
    "cvat": cvat.FORMAT,
    "voc": voc.FORMAT,
    "page-xml": page_xml.FORMAT,
    "alto": alto.FORMAT,
    "hocr": hocr.FORMAT,
    "labelme": labelme.FORMAT,
    "mmocr": mmocr.FORMAT,
    "funsd": funsd.FORMAT,
    "paddleocr-result": paddleocr_result.FORMAT,
    "hiertext": hiertext.FORMAT,
    "textocr": textocr.FORMAT,
    "label-studio": label_studio.FORMAT,
    "wildreceipt": wildreceipt.FORMAT,
    "huggingface": huggingface.FORMAT,
    "mmocr-lines": mmocr.LINES,
    "coco": coco.FORMAT,
    "coco-results": coco_results.FORMAT,
    "doctr": doctr.FORMAT,
    "art": art.FORMAT,
}
"""JSON and XML. Only files that start with a bracket are offered to them."""
FORMATS: dict[str, Format] = {
    "synthtext": synthtext.FORMAT,
    "total-text-mat": total_text.MATLAB,
    "paddleocr": paddleocr.FORMAT,
    **DOCUMENTS,
    "via": via.FORMAT,
    "total-text": total_text.TEXT,
    "tesseract-tsv": tesseract.FORMAT,
    "table": table.FORMAT,
    "photo-table": table.PER_PHOTO,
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
    "dota": variant(DOTA),
    # Lines that cannot say what they are, and are read only when named.
    "xywh": variant(XYWH),
    "indexed": variant(INDEXED),
    "pick": variant(PICK),
    "yolo-pixels": YOLO_PIXELS,
    # Read as one of the above, but written in a way of their own.
    "ppocrlabel": paddleocr.PPOCRLABEL,
    "rrc": icdar.RRC,
}
_ALIASES = {
    "abcnet": "coco",
    "alto-xml": "alto",
    "csv": "table",
    "cvat-xml": "cvat",
    "hf": "huggingface",
    "icdar-text": "icdar",
    "labelstudio": "label-studio",
    "paddle": "paddleocr",
    "page": "page-xml",
    "pagexml": "page-xml",
    "pascal-voc": "voc",
    "ppocr": "paddleocr",
    "rolabelimg": "voc",
    "tesseract": "tesseract-tsv",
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
