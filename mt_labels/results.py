"""What the results of all public functions have in common."""

import reprlib
from collections.abc import Mapping, Sized
from dataclasses import fields, is_dataclass
from pathlib import PurePath
from typing import Any

import numpy as np

_LONGEST_REPR = 240


class Result:
    """Base of every result: a frozen dataclass that prints as one short line.

    Subclasses are declared with ``repr=False``. `to_dict` is what a command's ``--json`` prints.
    """

    def to_dict(self) -> dict[str, Any]:
        """The result as values that ``json.dumps`` takes."""
        return {name: plain(value) for name, value in _fields(self).items()}

    def __repr__(self) -> str:
        shown: list[str] = []
        for name, value in _fields(self).items():
            shown.append(f"{name}={_brief(value)}")
            if sum(map(len, shown)) > _LONGEST_REPR:
                shown[-1] = "..."
                break
        return f"<{type(self).__name__} {', '.join(shown)}>"


def plain(value: Any) -> Any:
    """Arrays, paths and dataclasses as lists, strings and dicts."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if is_dataclass(value):
        return plain(_fields(value))
    return value if value is None or isinstance(value, str | int | float) else str(value)


def _fields(value: Any) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in fields(value) if field.repr}


def _brief(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"{value.dtype}{list(value.shape)}"
    if isinstance(value, float):
        return f"{value:.4g}"
    if isinstance(value, Sized) and not isinstance(value, str | tuple):
        return f"[{len(value):,}]"
    return reprlib.repr(str(value) if isinstance(value, PurePath) else value)
