"""Terminal output. Results go to stdout, progress to stderr, and users' text is never markup."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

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


def say_written(
    samples: Sequence[Any], out: Path, format: str, notes: list[str], *, json: bool
) -> None:
    """The report of a command that wrote detections."""
    polygons = sum(len(sample.polygons) for sample in samples)
    empty = [sample.name for sample in samples if not sample.polygons]
    if json:
        counts = {"photos": len(samples), "polygons": polygons, "empty": empty}
        say_json({"out": out, "format": format, **counts, "notes": notes})
        return
    say(f"Wrote {polygons:,} polygons for {len(samples):,} photos to {out}, as {format}")
    if empty:
        say(f"Photos with no polygon: {len(empty):,}")
    for note in notes:
        say(f"Note: {note}")


@contextmanager
def progress(description: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on stderr, moved by calling the yielded function with (done, total)."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
