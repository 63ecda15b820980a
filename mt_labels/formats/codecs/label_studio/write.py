"""Tasks for Label Studio, with the photos as local files.

Regions that came from Label Studio get their own controls back. Others are for its OCR template.
"""

from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote

from mt_labels.classes import is_plain, means_ignore
from mt_labels.errors import InputError
from mt_labels.formats.codecs import rules
from mt_labels.formats.codecs.json_text import json_list, text_or_mark
from mt_labels.formats.writer import EVERYTHING, WholeSet, Writer
from mt_labels.sample import Sample

from .regions import NAME, shape_type, to_value

Item = dict[str, Any]
_SHAPE_CONTROLS = {
    "polygon": ["shape", "poly", "image", "polygon", None],
    "rectangle": ["shape", "bbox", "image", "rectangle", None],
}
_CLASS_CONTROL = ["class", "label", "image", "labels", "labels"]
_TEXT_CONTROL = ["text", "transcription", "image", "textarea", "text"]


def dump(samples: Sequence[Sample], photos: Sequence[str], whole: WholeSet) -> Iterator[str]:
    yield from json_list(map(_task, samples, photos))


def _task(sample: Sample, photo: str) -> Item:
    layout = rules.layout_of(sample.photo_attributes, NAME)
    own_id = {"id": layout["id"]} if "id" in layout else {}
    placed = () if "id" in layout.get("data", ()) else own_id
    data = {
        layout.get("photo_key")
        or "ocr": f"/data/local-files/?d={quote(photo, errors='surrogateescape')}",
        **rules.portable(sample.photo_attributes, placed),
        **({"split": sample.split} if sample.split else {}),
    }
    task = own_id | {"data": data} | ({"meta": layout["meta"]} if layout.get("meta") else {})
    result = [*_results(sample), *layout.get("results", ())]
    by_model = sample.model_labelled.any() or (sample.scores is not None and not sample.polygons)
    if not by_model:
        return task | {"annotations": [{"result": result}]}
    # As one prediction, the whole photo is put before a person, and is not taken as finished.
    score = {} if sample.scores is None or not result else {"score": float(sample.scores.min())}
    return task | {"predictions": [{"model_version": "mt-labels", **score, "result": result}]}


def _results(sample: Sample) -> Iterator[Item]:
    if sample.polygons and sample.size is None:
        raise InputError(
            f"label-studio needs the size of {sample.name}, whose photo was not found; "
            "name the photos' folder with --images"
        )
    taken: set[str] = set()
    for row, attributes in enumerate(sample.attributes):
        key = attributes.get("id")
        if not isinstance(key, str) or key in taken:
            key = f"region{row}"
            while key in taken:
                key += "_"
        taken.add(key)
        yield from _region(sample, row, key)


def _region(sample: Sample, row: int, key: str) -> Iterator[Item]:
    assert sample.size
    attributes, class_name = sample.attributes[row], sample.classes[row]
    layout = rules.layout_of(attributes, NAME)
    kind = layout.get("type") or (
        "rectangle" if attributes.get("shape_type") == "rectangle" else ""
    )
    shape = to_value(sample.polygons[row], sample.size, kind)
    own = layout.get("type") == shape_type(shape)
    controls: list[Any] = list(layout["controls"]) if own else [_SHAPE_CONTROLS[shape_type(shape)]]
    roles = [control[0] for control in controls]
    controls += [_CLASS_CONTROL] * ("class" not in roles and bool(class_name or not own))
    controls += [_TEXT_CONTROL] * ("text" not in roles)

    label = class_name if own or not is_plain(class_name) else "Text"
    labels = [label, *attributes.get("other_classes", ())] if label else []
    others = [name for role, name, *_ in controls if role == "attribute" and name in attributes]
    choices = [c for name in others if isinstance(attributes[name], list) for c in attributes[name]]
    marked = any(means_ignore(str(name)) for name in (*labels, *choices))
    text = sample.texts[row] if marked else text_or_mark(sample, row)
    said = {"shape": None, "class": labels, "text": [text]}

    placed = {"meta", "other_classes", *others}
    placed |= {
        name
        for name, value in (("id", key), ("shape_type", shape_type(shape)))
        if attributes.get(name) == value
    }
    meta = dict(attributes.get("meta") or {})
    meta |= {"attributes": rest} if (rest := rules.portable(attributes, placed)) else {}
    region = {
        "id": key,
        "original_width": sample.size[1],
        "original_height": sample.size[0],
        "image_rotation": 0,
        **{name: layout[name] for name in ("origin", "parentID") if name in layout},
        **({"meta": meta} if meta else {}),
        **({} if sample.scores is None else {"score": float(sample.scores[row])}),
    }
    if sample.model_labelled.any():
        region["origin"] = "prediction" if sample.model_labelled[row] else "manual"
    for role, name, target, control, field in controls:
        if (role == "text" and not text) or (role == "attribute" and name not in others):
            continue
        value = shape | {field: said.get(role, attributes.get(name))} if field else shape
        yield region | {"from_name": name, "to_name": target, "type": control, "value": value}


WRITER = Writer("tasks.json", dump, EVERYTHING - {"characters", "ignored texts"})
