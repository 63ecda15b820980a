"""Tasks for Label Studio, with the photos as local files.

Regions that came from Label Studio get their own controls back. Others are for its OCR template.
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

from mt_labels.classes import is_plain, means_ignore
from mt_labels.formats.codecs import rules
from mt_labels.formats.codecs.json_text import json_list, text_or_mark
from mt_labels.formats.codecs.outlines import CLIPPED, rows_outside, size_of
from mt_labels.formats.writer import EVERYTHING, Arrangement, Changes, Page, WholeSet, Writer
from mt_labels.phrases import some
from mt_labels.sample import Attributes, Sample

from .config import labelling_config
from .local_files import served
from .project import PLAIN_LABEL, Project, project_of
from .regions import NAME, is_cut, shape_type, to_values

Item = dict[str, Any]
_CONFIG = "labeling_config.xml"
_BROWSERS_SHOW = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".gif")


def dump(samples: Sequence[Sample], photos: Sequence[str], whole: WholeSet) -> Iterator[str]:
    pairs = zip(samples, photos, strict=True)
    yield from json_list(_task(sample, photo, whole) for sample, photo in pairs)


def _task(sample: Sample, photo: str, whole: WholeSet) -> Item:
    project = whole.once(project_of)
    layout = rules.layout_of(sample.photo_attributes, NAME)
    own_id = {"id": layout["id"]} if "id" in layout else {}
    placed = [project.photo_key, *(() if "id" in layout.get("data", ()) else own_id)]
    data = {
        project.photo_key: photo,
        **rules.portable(sample.photo_attributes, placed),
        **({"split": sample.split} if sample.split else {}),
    }
    task = own_id | {"data": data} | ({"meta": layout["meta"]} if layout.get("meta") else {})
    if sample in whole.unlabelled:
        return task | {"predictions": []}
    result = _results(sample, project)
    if not _is_prediction(sample):
        return task | {"annotations": [{"result": result}]}
    # As one prediction, the whole photo is put before a person, and is not taken as finished.
    lowest = float(sample.scores.min()) if sample.scores is not None and sample.polygons else -1
    score = {"score": lowest} if 0 <= lowest <= 1 else {}
    return task | {"predictions": [{"model_version": "mt-labels", **score, "result": result}]}


def _is_prediction(sample: Sample) -> bool:
    """Scores count as a model's work, unless a label file says that a person confirmed it."""
    unconfirmed = sample.scores is not None and not (sample.polygons and sample.label_path)
    return unconfirmed or True in sample.model_labelled.tolist()


def _results(sample: Sample, project: Project) -> list[Item]:
    """Those of each region, and then those that are about the whole photo."""
    results: list[Item] = []
    if sample.polygons:
        size = size_of(sample, NAME)
        shapes = to_values(sample.polygons, size, list(map(_kind, sample.attributes)))
        for row, (shape, region) in enumerate(zip(shapes, _regions(sample), strict=True)):
            results += _of_region(sample, row, shape, region, project)
    return [*results, *rules.layout_of(sample.photo_attributes, NAME).get("results", ())]


def _kind(attributes: Attributes) -> str:
    if not attributes:
        return ""
    rectangle = "rectangle" if attributes.get("shape_type") == "rectangle" else ""
    return rules.layout_of(attributes, NAME).get("type") or rectangle


def _regions(sample: Sample) -> Iterator[Item]:
    """What all the results of a region have in common."""
    height, width = size_of(sample, NAME)
    by_model = sample.model_labelled.tolist()
    mixed = True in by_model
    taken: set[str] = set()
    for row, attributes in enumerate(sample.attributes):
        key = attributes.get("id")
        if not isinstance(key, str) or key in taken:
            key = f"region{row}"
            while key in taken:
                key += "_"
        taken.add(key)
        region = {
            "id": key,
            "original_width": width,
            "original_height": height,
            "image_rotation": 0,
        }
        if attributes:
            layout = rules.layout_of(attributes, NAME)
            region |= {name: layout[name] for name in ("origin", "parentID") if name in layout}
        if sample.scores is not None:
            region["score"] = float(sample.scores[row])
        if mixed:
            region["origin"] = "prediction" if by_model[row] else "manual"
        yield region


def _of_region(sample: Sample, row: int, shape: Item, region: Item, project: Project) -> list[Item]:
    attributes, class_name = sample.attributes[row], sample.classes[row]
    controls, own = project.controls(attributes, shape_type(shape), classed=bool(class_name))
    label = class_name if own or not is_plain(class_name) else PLAIN_LABEL
    labels = [label] if label else []
    others: Mapping[str, Any] = {}
    marked = means_ignore(label)
    if attributes:
        labels += attributes.get("other_classes", ()) if label else ()
        names = (control.name for control in controls if control.role == "attribute")
        others = {name: attributes[name] for name in names if name in attributes}
        choices = [choice for said in others.values() if isinstance(said, list) for choice in said]
        marked = any(means_ignore(str(name)) for name in (*labels, *choices))
        region = region | _meta(attributes, others, region["id"], shape_type(shape))
    text = sample.texts[row] if marked else text_or_mark(sample, row)
    results = []
    for role, name, kind, field in controls:
        if (role == "text" and not text) or (role == "attribute" and name not in others):
            continue
        said = labels if role == "class" else [text] if role == "text" else others.get(name)
        value = shape | {field: said} if field else shape
        results.append(
            {**region, "from_name": name, "to_name": project.image, "type": kind, "value": value}
        )
    return results


def _meta(attributes: Attributes, in_controls: Mapping[str, Any], key: str, kind: str) -> Item:
    """The attributes that have no other place."""
    implied = {"id": key, "shape_type": kind}
    placed = {"meta", "other_classes", *in_controls}
    placed |= {name for name, value in implied.items() if attributes.get(name) == value}
    meta = dict(attributes.get("meta") or {})
    meta |= {"attributes": rest} if (rest := rules.portable(attributes, placed)) else {}
    return {"meta": meta} if meta else {}


def _fit(sample: Sample, decimals: int, changes: Changes) -> Sample:
    """Only counts: the outlines are cut as they are written, along with their whole form."""
    if sample.size and (rows := rows_outside(sample.polygons, sample.size)):
        polygons = [sample.polygons[row] for row in rows]
        kinds = [_kind(sample.attributes[row]) for row in rows]
        changes[CLIPPED] += sum(map(is_cut, to_values(polygons, sample.size, kinds)))
    return sample


def _arrange(pages: Sequence[Page], whole: WholeSet) -> Arrangement:
    project = whole.once(project_of)
    # Regions with no attributes use only the template's controls, so their classes say it all.
    rich = (s for s in whole.samples if any(s.attributes) or s.photo_attributes)
    results = (result for sample in rich for result in _results(sample, project))
    name = f"{PurePosixPath(whole.file).stem}_{_CONFIG}" if whole.file else _CONFIG
    config = labelling_config(project, whole.classes, results)
    pages, about_photos = served(pages, whole.out)
    files = some(page.name for page in pages)
    steps = f"in Label Studio, make a project with the labelling config {name}, and import {files}"
    return Arrangement(pages, {name: config}, [*about_photos, steps])


WRITER = Writer(
    "tasks.json",
    dump,
    EVERYTHING - {"characters", "ignored texts"},
    fit=_fit,
    arrange=_arrange,
    photos="served",
    suffixes=_BROWSERS_SHOW,
)
