from pathlib import Path
from typing import Annotated, Any

from typer import Option

from .. import console, options
from ..options import reads_labels


@reads_labels
def convert(
    sources: options.Sources,
    to: options.To,
    out: Annotated[
        Path | None, Option(help="The folder to write. Default: ./SOURCE-FORMAT.")
    ] = None,
    val_share: options.ValShare = None,
    seed: options.Seed = 0,
    copy_photos: Annotated[
        bool, Option(help="Copy the photos beside the labels, or point to where they are.")
    ] = True,
    blank_tasks: Annotated[
        bool, Option(help="With --to label-studio, photos without labels become blank tasks.")
    ] = True,
    decimals: Annotated[
        int, Option(min=0, max=12, help="Round coordinates to this many places.")
    ] = 4,
    overwrite: options.Overwrite = False,
    json: options.Json = False,
    **reading: Any,
) -> None:
    """Write labels in another tool's format, and say what is lost."""
    from mt_labels.convert import read_for, write_dataset
    from mt_labels.formats.registry import format_name

    to = format_name(to, writing=True)
    dataset = read_for(to, sources, blank_tasks=blank_tasks, **reading)
    first = Path(sources[0]).resolve()
    with console.progress("Writing") as progress:
        written = write_dataset(
            dataset,
            out or f"{first.name if first.is_dir() else first.stem}-{to}",
            to,
            val_share=val_share,
            seed=seed,
            copy_photos=copy_photos,
            blank_tasks=blank_tasks,
            decimals=decimals,
            overwrite=overwrite,
            progress=progress,
        )
    report = written.to_dict()
    if json:
        skipped = list(map(str, dataset.problems))
        return console.say_json({"from": dataset.format, "to": to, **report, "skipped": skipped})
    what = "blank tasks" if written.blank_tasks and not dataset else f"{dataset.format} labels"
    console.say(f"Wrote {what} as {to} to {written.out}")
    if written.splits:
        console.say_splits(written.splits)
    if written.blank_tasks:
        console.say(f"Photos without labels, as blank tasks: {written.blank_tasks:,}")
    console.say_notes(report["notes"])
