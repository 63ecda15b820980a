"""The labelling config that shows a set's tasks: a tag for each control that they use."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from mt_labels.classes import is_plain
from mt_labels.errors import InputError

from .project import PLAIN_LABEL, Project
from .regions import has_shape

_SHAPES = ("Rectangle", "Polygon", "Ellipse", "KeyPoint")
_ABOUT_REGIONS = ("TextArea", "Choices", "Taxonomy", "Number", "Rating", "DateTime")
_TAGS = {
    tag.lower(): tag
    for tag in ("Labels", *_SHAPES, *(f"{shape}Labels" for shape in _SHAPES), *_ABOUT_REGIONS)
}
"""By the type of their results."""
_COLOURS = ("#00b050", "#1f77ff", "#ff2d95", "#ff8c00", "#9b30ff", "#00b8d4", "#e53935")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass
class _Use:
    """What the results show of one control."""

    type: str
    target: str
    per_region: bool = True
    options: dict[tuple[str, ...], None] = field(default_factory=dict)
    """The labels or choices, in order. Those of a taxonomy are paths."""
    several: bool = False


def labelling_config(
    project: Project, classes: Sequence[str], results: Iterable[Mapping[str, Any]]
) -> str:
    """The controls of the ``results``, and of the OCR template where they leave work for it."""
    uses: dict[str, _Use] = {}
    for result in results:
        if "from_name" in result and result.get("type") in _TAGS:
            new = _Use(result["type"], result["to_name"], has_shape(result["value"]))
            _add_options(uses.setdefault(result["from_name"], new), result["value"])
    _add_template(uses, project, classes)
    view = Element("View")
    SubElement(view, "Image", name=project.image, value=f"${project.photo_key}", zoomControl="true")
    for target in dict.fromkeys(use.target for use in uses.values() if use.target != project.image):
        SubElement(view, "Text", name=target, value=" ")
    view.extend(_control(name, use) for name, use in uses.items())
    ElementTree.indent(view)
    config = ElementTree.tostring(view, encoding="unicode") + "\n"
    if odd := _NOT_XML.search(config):
        raise InputError(f"a class has the character {odd[0]!r}, which XML cannot hold; rename it")
    return config


def _add_options(use: _Use, value: Mapping[str, Any]) -> None:
    if isinstance(said := value.get(use.type), list):
        paths = (each if isinstance(each, list) else [each] for each in said)
        use.options |= dict.fromkeys(tuple(map(str, path)) for path in paths)
        use.several |= len(said) > 1


def _add_template(uses: dict[str, _Use], project: Project, classes: Sequence[str]) -> None:
    """A project of its own that has all that it needs stays as it is."""
    template = project.template
    if not project.plain_regions and any(use.per_region for use in uses.values()):
        return
    for kind in ("labels", "rectangle", "polygon", "textarea"):
        uses.setdefault(template[kind].name, _Use(kind, project.image))
    labels = [PLAIN_LABEL, *(name for name in classes if not is_plain(name))]
    labels += project.other_classes
    use = uses[template["labels"].name]
    use.options |= dict.fromkeys((label,) for label in labels)
    use.several |= bool(project.other_classes)


def _control(name: str, use: _Use) -> Element:
    tag = Element(_TAGS[use.type], name=name, toName=use.target)
    if use.per_region and tag.tag in _ABOUT_REGIONS:
        tag.set("perRegion", "true")
    if use.per_region and tag.tag == "TextArea":
        tag.attrib |= {"editable": "true", "maxSubmissions": "1", "displayMode": "region-list"}
    if use.several and tag.tag != "Taxonomy":
        tag.set("choice", "multiple")
    option = "Label" if tag.tag.endswith("Labels") else "Choice"
    made: dict[tuple[str, ...], Element] = {(): tag}
    for path in use.options or ([(PLAIN_LABEL,)] if option == "Label" else ()):
        for depth, word in enumerate(path, 1):
            if path[:depth] not in made:
                made[path[:depth]] = SubElement(made[path[: depth - 1]], option, _literal(word))
    # By default outlines are one pixel of a pale colour, which is lost on a photo.
    if tag.tag.startswith(_SHAPES):
        tag.set("strokeWidth", "2")
    for label, colour in zip(tag.iter("Label"), cycle(_COLOURS)):
        label.set("background", colour)
    return tag


def _literal(word: str) -> dict[str, str]:
    """In a value, ``$`` starts the name of a task's field. Results name a label by its alias."""
    shown = word.replace("$", "\N{WORD JOINER}$\N{WORD JOINER}")
    return {"value": word} if shown == word else {"value": shown, "alias": word}
