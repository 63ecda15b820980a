"""Terminal output. Results go to stdout, progress to stderr, and users' text is never markup."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from mt_labels.phrases import counted
from mt_labels.runtime.progress import Progress

if TYPE_CHECKING:
    from mt_labels.convert import Written

_MOST_LISTED = 10
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """The text with escape sequences and undecodable bytes spelled out."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def say(text: str = "") -> None:
    print(printable(text))


def remark(text: str) -> None:
    """A line beside the result, which keeps stdout clean for --json."""
    print(printable(text), file=sys.stderr, flush=True)


def say_json(report: Any) -> None:
    print(json.dumps(report, indent=2, default=str))


def say_table(rows: Iterable[Sequence[object]], header: Sequence[str] = ()) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table(*header, box=None, show_header=bool(header), pad_edge=False)
    for row in rows:
        table.add_row(*(printable(f"{c:,}" if type(c) is int else str(c)) for c in row))
    for column in table.columns:
        column.overflow = "fold"
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 1000
    console.print(table)


def say_list(title: str, entries: Sequence[object]) -> None:
    if entries:
        say(f"{title}: {len(entries):,}")
        for entry in entries[:_MOST_LISTED]:
            say(f"  {entry}")
        if len(entries) > _MOST_LISTED:
            say(f"  and {len(entries) - _MOST_LISTED:,} more, which --json lists")


def say_notes(notes: Sequence[str]) -> None:
    for note in notes[: 3 * _MOST_LISTED]:
        say(f"Note: {note}")
    if rest := notes[3 * _MOST_LISTED :]:
        say(f"and {len(rest):,} more notes, which --json lists")


def say_splits(splits: Mapping[str, Mapping[str, int]]) -> None:
    rows = [[name, *counts.values()] for name, counts in splits.items()]
    say_table(rows, ("split", "photos", "instances", "ignored"))


def say_written(written: "Written", *, json: bool) -> None:
    """The report of a command that wrote detections."""
    report = written.to_dict()
    if json:
        return say_json({**report, "polygons": written.instances})
    polygons, photos = counted(written.instances, "polygon"), counted(written.photos, "photo")
    say(f"Wrote {polygons} for {photos} to {written.out}, as {written.format}")
    if written.empty:
        say(f"Photos with no polygon: {len(written.empty):,}")
    say_notes(report["notes"])


@contextmanager
def progress(description: str) -> Iterator[Progress]:
    """A bar on stderr, moved by calling the yielded function with (done, total)."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn
    from rich.progress import Progress as Bar

    columns = (*Bar.get_default_columns(), MofNCompleteColumn())
    with Bar(*columns, console=Console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
