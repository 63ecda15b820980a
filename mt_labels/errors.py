"""Every error that a user's input can cause. The command line prints these without a traceback."""

from collections.abc import Iterable
from dataclasses import dataclass


class MtLabelsError(Exception):
    """Base of all errors raised on purpose. The message names the cause and the remedy."""


class InputError(MtLabelsError, ValueError):
    """An argument, setting or file that cannot be used."""


class NoSuchPhotoError(InputError, KeyError):
    """A name that means no photo of a set, or several."""

    def __str__(self) -> str:
        return str(self.args[0])


class NoLabelsError(InputError):
    """A folder or zip without label files, unlike one whose labels cannot be read."""


class WorkerError(MtLabelsError):
    """A worker process died."""


class CacheError(MtLabelsError):
    """A cache that is missing, damaged, too new, or being written by someone else."""


@dataclass(frozen=True)
class Problem:
    """One place in the user's files that cannot be used, and the photo that it costs."""

    file: str
    message: str
    line: int | None = None
    photo: str | None = None
    split: str | None = None

    def __str__(self) -> str:
        return f"{self.file}{'' if self.line is None else f':{self.line}'}: {self.message}"


class LabelError(InputError):
    """All the unusable places of a label set, so that one round of fixes is enough."""

    def __init__(self, problems: Iterable[Problem], remedy: str = "") -> None:
        self.problems = tuple(problems)
        self.remedy = remedy
        super().__init__(self.problems, remedy)

    def __str__(self) -> str:
        return "\n".join([*map(str, self.problems), self.remedy]).rstrip()
