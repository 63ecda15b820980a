"""What the page asks to change, checked before any of it is saved."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from mt_labels.errors import InputError, MtLabelsError
from mt_labels.limits import MAX_COORDINATE, MAX_VERTICES
from mt_labels.sources.review.labels import Points

VERDICTS = ("accepted", "kept", "ignored", "deleted", "corrected")
Changes = Mapping[str, Mapping[str, Any] | None]
"""By a label's key, the fields that change, or None to delete it. No field confirms it."""
_FIELDS = {"text": str, "class_name": str, "ignore": bool, "polygon": list}
_KEY = re.compile(r"0|[1-9][0-9]{0,8}|[a-z][a-z0-9-]{0,60}")


class ConflictError(MtLabelsError):
    """An edit of something that its tab has not seen as it is now."""


@dataclass(frozen=True)
class Author:
    tab: str
    seen: int
    """How many steps had been taken when the tab fetched what it shows."""

    @classmethod
    def of(cls, request: Mapping[str, Any]) -> "Author":
        return cls(field(request, "tab", str), field(request, "seen", int))


def field(request: Any, name: str, kind: type, *, optional: bool = False) -> Any:
    value = request.get(name) if isinstance(request, dict) else None
    if type(value) is not kind and not (optional and value is None):
        raise InputError(f"{name} must be a {kind.__name__}")
    return value


def checked_changes(labels: Mapping[str, Any]) -> Changes:
    if odd := [key for key in labels if not _KEY.fullmatch(key)]:
        raise InputError(f"{odd[0]!r:.60} is not the key of a label")
    return {key: None if each is None else _checked(each) for key, each in labels.items()}


def _checked(fields: Any) -> dict[str, Any]:
    if not isinstance(fields, dict) or not fields.keys() <= _FIELDS.keys():
        raise InputError(f"a label's fields are {', '.join(_FIELDS)}")
    checked = {name: field(fields, name, _FIELDS[name]) for name in fields}
    if "polygon" in checked:
        checked["polygon"] = checked_points(checked["polygon"])
    return checked


def checked_points(polygon: Any) -> Points:
    try:
        points = [[float(x), float(y)] for x, y in polygon]
    except (TypeError, ValueError, OverflowError):
        raise InputError("an outline is a list of x, y pairs") from None
    if not 1 <= len(points) <= MAX_VERTICES:
        raise InputError(f"an outline has up to {MAX_VERTICES:,} points, not {len(points):,}")
    if not all(abs(value) <= MAX_COORDINATE for point in points for value in point):
        raise InputError(f"coordinates must be finite and within {MAX_COORDINATE:,.0f}")
    return points
