"""What PaddleOCR 3 and PaddleX save of a photo with ``save_to_json``."""

from collections.abc import Iterator, Mapping
from typing import Any

from mt_labels.formats.label_file import LabelFile, Unreadable
from mt_labels.formats.record import Format, Options, Record, coordinates, each_file_with

from .shapes import box
from .units import Piece, add_lines

Result = Mapping[str, Any]


def recognise(file: LabelFile) -> bool:
    return file.head[0] in "{[" and (
        file.has_key("dt_polys|rec_polys", r"\[")
        or (file.has_key("page_index") and file.has_key("model_settings"))
    )


def read(file: LabelFile, options: Options) -> Iterator[Record]:
    document = file.json()
    for entry in document if isinstance(document, list) else [document]:
        result = entry.get("res", entry)
        own = file.stem.removesuffix("_res")
        # A page of a PDF, or a photo that was passed as an array, has only the file's name.
        named = result.get("input_path") and result.get("page_index") is None
        record = Record(file, str(result["input_path"]).strip() if named else own)
        with record.at(1):
            _refuse_corrected(result.get("doc_preprocessor_res") or {})
            add_lines(
                record, _lines(result.get("overall_ocr_res", result)), options.unit, engine=True
            )
        yield record


def _refuse_corrected(preprocessor: Result) -> None:
    unwarped = (preprocessor.get("model_settings") or {}).get("use_doc_unwarping")
    if unwarped or float(preprocessor.get("angle") or 0) > 0:
        raise Unreadable(
            f"the outlines lie on a page that PaddleOCR {'unwarped' if unwarped else 'turned'}, "
            "not on the photo; run it again with use_doc_unwarping=False and "
            "use_doc_orientation_classify=False"
        )


def _lines(result: Result) -> Iterator[Piece]:
    # Lines under the recogniser's threshold are in dt_polys but have no text.
    polygons = result["rec_polys"] if "rec_polys" in result else result["dt_polys"]

    def column(*keys: str) -> list[Any]:
        key = next((key for key in keys if result.get(key)), None)
        if key and len(result[key]) != len(polygons):
            raise Unreadable(
                f"{len(polygons)} outlines but {len(result[key])} {key}; save it again"
            )
        return list(result[key]) if key else [None] * len(polygons)

    texts, scores = column("rec_texts", "rec_text"), column("rec_scores", "rec_score", "dt_scores")
    divided = zip(column("text_word"), column("text_word_region", "text_word_boxes"), strict=True)
    for polygon, text, score, (words, places) in zip(polygons, texts, scores, divided, strict=True):
        pieces = [
            Piece(_outline(place), str(word), 1, score)
            for word, place in zip(words or (), places or (), strict=True)
            if str(word).strip()
        ]
        yield Piece(polygon, "" if text is None else str(text), 1, score, words=pieces)


def _outline(place: Any) -> Any:
    return box(*values) if len(values := coordinates(place)) == 4 else values


FORMAT = Format(recognise, each_file_with(read), per_photo=True, upright=True)
