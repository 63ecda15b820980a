"""One instance as a review edits it, and a photo's edited instances as a `Sample` again."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mt_labels.sample import Attributes, Sample

Points = list[list[float]]
_IGNORED_HERE = "ignore"


@dataclass(frozen=True)
class Label:
    polygon: Points
    text: str = ""
    class_name: str = ""
    ignore: bool = False
    model_labelled: bool = False
    score: float | None = None
    mark: str = ""
    attributes: Attributes = field(default_factory=dict)

    @classmethod
    def of(cls, sample: Sample, row: int) -> "Label":
        return cls(
            sample.polygons[row].tolist(),
            sample.texts[row],
            sample.classes[row],
            bool(sample.ignore[row]),
            bool(sample.model_labelled[row]),
            None if sample.scores is None else float(sample.scores[row]),
            sample.marks[row],
            sample.attributes[row],
        )

    def edited(self, changes: Mapping[str, Any]) -> "Label":
        """The label once a person has seen it and made these changes, which may be none."""
        new = replace(self, **changes, model_labelled=False, score=None)
        masked = self.ignore and self.text == self.mark
        if masked and new.text not in (self.text, "") and "ignore" not in changes:
            new = replace(new, ignore=False)  # It was ignored only for want of a text.
        if new.ignore != self.ignore:
            text = "" if masked and new.text == self.text else new.text
            new = replace(new, text=text, mark=_IGNORED_HERE if new.ignore else "")
        if "shape_type" in self.attributes and not _same_shape(self.polygon, new.polygon):
            new = replace(new, attributes={**self.attributes, "shape_type": "polygon"})
        return new


def _same_shape(one: Points, other: Points) -> bool:
    shifts = np.subtract(one, other) if one and len(one) == len(other) else None
    return one == other or (shifts is not None and bool(np.ptp(shifts, axis=0).max() < 0.02))


def source_row(base: Sample, key: str) -> int | None:
    """A label's key is its row in the source, or a word for one that was drawn."""
    return int(key) if key.isdecimal() and int(key) < len(base.polygons) else None


def with_labels(base: Sample, labels: Mapping[str, Label]) -> Sample:
    """The photo with these instances. Characters stay with words that kept outline and text."""
    new_rows, lines = np.full(len(base.polygons), -1), []
    for at, (key, label) in enumerate(labels.items()):
        row = source_row(base, key)
        lines.append(0 if row is None else base.lines[row])
        if row is not None and label.text == base.texts[row]:
            new_rows[row] = at if label.polygon == base.polygons[row].tolist() else -1
    rows = list(labels.values())
    scores = np.array([1.0 if label.score is None else label.score for label in rows])
    return replace(
        base,
        polygons=[np.array(label.polygon, np.float64).reshape(-1, 2) for label in rows],
        texts=[label.text for label in rows],
        classes=[label.class_name for label in rows],
        marks=[label.mark for label in rows],
        attributes=[label.attributes for label in rows],
        ignore=np.array([label.ignore for label in rows], bool),
        model_labelled=np.array([label.model_labelled for label in rows], bool),
        scores=None if base.scores is None else scores,
        lines=lines,
        characters=None if base.characters is None else base.characters.following(new_rows),
    )
