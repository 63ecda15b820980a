"""The names by which tasks and their labelling config refer to each other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from mt_labels.formats.codecs import rules
from mt_labels.formats.writer import WholeSet
from mt_labels.sample import Attributes

from .regions import NAME

PLAIN_LABEL = "Text"


class Control(NamedTuple):
    role: str
    """``shape``, ``class``, ``text`` or ``attribute``."""
    name: str
    type: str
    field: str | None = None
    """The key under which its results say what they say."""


_TEMPLATE = (
    Control("class", "label", "labels", "labels"),
    Control("shape", "bbox", "rectangle"),
    Control("shape", "poly", "polygon"),
    Control("shape", "oval", "ellipse"),
    Control("shape", "point", "keypoint"),
    Control("text", "transcription", "textarea", "text"),
)
"""Label Studio's OCR template, and the shapes that it lacks."""


@dataclass(frozen=True)
class Project:
    photo_key: str
    image: str
    types: Mapping[str, str]
    """Of the controls of the project that the labels came from, by name."""
    plain_regions: bool
    """Whether a region came from elsewhere."""
    other_classes: Sequence[str]
    """Those that a region has beside its first."""

    @cached_property
    def template(self) -> dict[str, Control]:
        """By type. A name gives way where the source's project uses it for something else."""
        free = {}
        for control in _TEMPLATE:
            name = control.name
            while name == self.image or self.types.get(name, control.type) != control.type:
                name += "_"
            free[control.type] = control._replace(name=name)
        return free

    def controls(
        self, attributes: Attributes, shape: str, *, classed: bool
    ) -> tuple[Sequence[Control], bool]:
        """A region's controls, and whether they are those that it came with."""
        template = self.template
        layout = rules.layout_of(attributes, NAME) if self.types else {}
        own = _own_controls(attributes) if layout.get("type") == shape else ()
        if not own or any(self.types[control.name] != control.type for control in own):
            drawn = template["keypoint" if shape == "point" else shape]
            return (drawn, template["labels"], template["textarea"]), False
        roles = [control.role for control in own]
        lacking = [template["labels"]] * ("class" not in roles and classed)
        return [*own, *lacking, *[template["textarea"]] * ("text" not in roles)], True


def project_of(whole: WholeSet) -> Project:
    """One project has one name for each thing. Among several sources, the first wins."""
    photo_key = image = None
    types: dict[str, str] = {}
    others: list[str] = []
    for sample in whole.samples:
        layout = rules.layout_of(sample.photo_attributes, NAME) if sample.photo_attributes else {}
        photo_key = photo_key or layout.get("photo_key")
        for attributes in filter(None, sample.attributes):
            others += map(str, attributes.get("other_classes", ()))
            for _, name, target, kind, _ in rules.layout_of(attributes, NAME).get("controls", ()):
                types.setdefault(name, kind)
                image = image or target
        for result in layout.get("results", ()):
            if "from_name" in result:
                types.setdefault(result["from_name"], result.get("type"))
    regions = (attributes for sample in whole.samples for attributes in sample.attributes)
    plain = not all(rules.layout_of(attributes, NAME) for attributes in regions)
    return Project(photo_key or "ocr", image or "image", types, plain, others)


def _own_controls(attributes: Attributes) -> list[Control]:
    saved = rules.layout_of(attributes, NAME)["controls"]
    return [Control(role, name, kind, field) for role, name, _, kind, field in saved]
