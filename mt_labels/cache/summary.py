"""What a build made of every photo and label."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from mt_labels.errors import Problem
from mt_labels.phrases import counted
from mt_labels.results import Result

from .manifest import Settings


@dataclass(frozen=True, repr=False)
class Summary(Result):
    settings: Settings
    format: str | None
    photos: int
    splits: Mapping[str, int]
    """Photos by split. Those with no split are not listed."""
    negatives: int
    """Photos with an empty label list."""
    instances: int
    outcomes: Mapping[str, Mapping[str, int]]
    """Instances by fate (used, repaired, ignored), then by reason. They add up to `instances`."""
    marks: Mapping[str, int]
    """Instances that the labels mark as ignored, by their mark."""
    characters: int
    mined_characters: int
    split_masks: Sequence[Mapping[str, Any]]
    """``photo``, ``split``, ``instance`` and ``pieces`` of each center mask that falls apart."""
    unlabelled: Sequence[str]
    """Photos left out because they have no label record."""
    skipped: Sequence[Problem]
    """Unusable places whose photos were left out."""
    skipped_instances: int
    """Readable instances that were left out because their photo was unusable."""
    passed_over: Sequence[str] = ()
    """Files in the source that might have been labels, but were not read as such."""
    classes: Mapping[str, int] = field(default_factory=dict)
    """Instances by class. Those with none are not listed."""
    model_labelled: int = 0
    notes: Sequence[str] = ()
    """Each guess and change that reading made."""
    photos_made: int = field(default=0, compare=False)
    """Photos that this build had to decode. The others were there from an earlier one."""
    targets_made: int = field(default=0, compare=False)
    """Photos whose targets this build had to make."""

    def __repr__(self) -> str:
        fates = ", ".join(f"{sum(n.values()):,} {fate}" for fate, n in self.outcomes.items())
        return f"<Summary of {counted(self.photos, 'photo')}; instances: {fates}>"

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Summary":
        skipped = [Problem(**place) for place in fields["skipped"]]
        return cls(**{**fields, "settings": Settings(**fields["settings"]), "skipped": skipped})
