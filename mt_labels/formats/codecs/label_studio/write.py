"""Tasks for Label Studio, with the photos as local files.

Regions that came from Label Studio get their own controls back. Others are for its OCR template.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from mt_labels.classes import is_plain, means_ignore
from mt_labels.formats.codecs import rules
from mt_labels.formats.codecs.json_text import json_list, text_or_mark, to_json
from mt_labels.formats.codecs.outlines import CLIPPED, rows_outside, size_of
from mt_labels.formats.writer import EVERYTHING, Arrangement, Changes, Page, WholeSet, Writer
from mt_labels.phrases import some
from mt_labels.sample import Attributes, Sample

from .config import labelling_config
from .local_files import served
from .project import PLAIN_LABEL, Control, Project, project_of
from .regions import NAME, is_cut, shape_type, to_values

Item = dict[str, Any]
_CONFIG = "labeling_config.xml"
_BROWSERS_SHOW = (".jpg", ".jpeg", ".jfif", ".jpe", ".png", ".bmp", ".webp", ".gif", ".avif")


class _Region(NamedTuple):
    common: Item
    """What all its results have besides their control and value."""
    shape: Item
    says: list[tuple[Control, Any]]
    """Each control that has a result, and what it says."""


def dump(samples: Sequence[Sample], photos: Sequence[str], whole: WholeSet) -> Iterator[str]:
    pairs = zip(samples, photos, strict=True)
    yield from json_list((_task(sample, photo, whole) for sample, photo in pairs), spell=str)


def _task(sample: Sample, photo: str, whole: WholeSet) -> str:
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
        return to_json(task | {"predictions": []})
    results = [_spelled(region, project) for region in _regions(sample, project)]
    result = f'"result": [{", ".join([*results, *map(to_json, _about_photo(sample))])}]'
    if not _is_prediction(sample):
        return f'{to_json(task)[:-1]}, "annotations": [{{{result}}}]}}'
    # As one prediction, the whole photo is put before a person, and is not taken as finished.
    lowest = float(sample.scores.min()) if sample.scores is not None and sample.polygons else -1
    score = {"score": lowest} if 0 <= lowest <= 1 else {}
    head = to_json({"model_version": "mt-labels", **score})[:-1]
    return f'{to_json(task)[:-1]}, "predictions": [{head}, {result}}}]}}'


def _spelled(region: _Region, project: Project) -> str:
    """Each result repeats the region's shape, which is slow to spell, so that is done once."""
    common, shape = to_json(region.common)[:-1], to_json(region.shape)[:-1]
    return ", ".join(
        f'{common}, {_source(control, project.image)}, "value": {shape}'
        + (f", {to_json(control.field)}: {to_json(said)}}}}}" if control.field else "}}")
        for control, said in region.says
    )


@lru_cache(maxsize=256)
def _source(control: Control, image: str) -> str:
    return to_json({"from_name": control.name, "to_name": image, "type": control.type})[1:-1]


def _is_prediction(sample: Sample) -> bool:
    """Scores count as a model's work, unless a label file says that a person confirmed it."""
    unconfirmed = sample.scores is not None and not (sample.polygons and sample.label_path)
    return unconfirmed or True in sample.model_labelled.tolist()


def _about_photo(sample: Sample) -> Sequence[Item]:
    """The results that belong to no region."""
    return rules.layout_of(sample.photo_attributes, NAME).get("results", ())


def _regions(sample: Sample, project: Project) -> Iterator[_Region]:
    if sample.polygons:
        kinds = list(map(_kind, sample.attributes))
        shapes = to_values(sample.polygons, size_of(sample, NAME), kinds)
        for row, (shape, common) in enumerate(zip(shapes, _common(sample), strict=True)):
            yield _region(sample, row, shape, common, project)


def _kind(attributes: Attributes) -> str:
    if not attributes:
        return ""
    rectangle = "rectangle" if attributes.get("shape_type") == "rectangle" else ""
    return rules.layout_of(attributes, NAME).get("type") or rectangle


def _common(sample: Sample) -> Iterator[Item]:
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
        if rules.SAVED_AS in attributes:
            layout = rules.layout_of(attributes, NAME)
            region |= {name: layout[name] for name in ("origin", "parentID") if name in layout}
        if sample.scores is not None:
            region["score"] = float(sample.scores[row])
        if mixed:
            region["origin"] = "prediction" if by_model[row] else "manual"
        yield region


def _region(sample: Sample, row: int, shape: Item, common: Item, project: Project) -> _Region:
    attributes, class_name = sample.attributes[row], sample.classes[row]
    controls, own = project.controls(attributes, shape_type(shape), classed=bool(class_name))
    label = class_name if own or not is_plain(class_name) else PLAIN_LABEL
    labels = [label] if label else []
    others: Mapping[str, Any] = {}
    marked = means_ignore(label)
    if label and "other_classes" in attributes:
        labels += attributes["other_classes"]
        marked = any(map(means_ignore, map(str, labels)))
    if own:
        names = (control.name for control in controls if control.role == "attribute")
        others = {name: attributes[name] for name in names if name in attributes}
        choices = [choice for said in others.values() if isinstance(said, list) for choice in said]
        marked |= any(map(means_ignore, map(str, choices)))
    if attributes:
        common |= _meta(attributes, others, common["id"], shape_type(shape))
    text = sample.texts[row] if marked else text_or_mark(sample, row)
    says: list[tuple[Control, Any]] = []
    for control in controls:
        if control.role in ("shape", "class"):
            says.append((control, labels))
        elif control.role == "text" and text:
            says.append((control, [text]))
        elif control.name in others:
            says.append((control, others[control.name]))
    return _Region(common, shape, says)


def _meta(attributes: Attributes, in_controls: Mapping[str, Any], key: str, kind: str) -> Item:
    """The attributes that have no other place."""
    implied = {"id": key, "shape_type": kind}
    placed = {"meta", "other_classes", *in_controls}
    placed.update(name for name in attributes.keys() & implied if attributes[name] == implied[name])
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


def _own_results(whole: WholeSet, project: Project) -> Iterator[Item]:
    """Enough of each result to describe its control. A set from elsewhere needs none."""
    for sample in whole.samples if project.types else ():
        for region in _regions(sample, project):
            for control, said in region.says:
                value = region.shape | ({control.field: said} if control.field else {})
                source = {"from_name": control.name, "to_name": project.image, "type": control.type}
                yield source | {"value": value}
        yield from _about_photo(sample)


def _arrange(pages: Sequence[Page], whole: WholeSet) -> Arrangement:
    project = whole.once(project_of)
    name = f"{PurePosixPath(whole.file).stem}_{_CONFIG}" if whole.file else _CONFIG
    config = labelling_config(project, whole.classes, _own_results(whole, project))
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
