from pathlib import Path
from typing import Annotated

from typer import Option

from .. import console, options


def convert(
    source: options.Source,
    to: options.To,
    out: Annotated[
        Path | None, Option(help="The folder to write. Default: ./SOURCE-FORMAT.")
    ] = None,
    val_share: options.ValShare = None,
    seed: options.Seed = 0,
    copy_photos: Annotated[
        bool, Option(help="Copy the photos beside the labels, or point to where they are.")
    ] = True,
    decimals: Annotated[
        int, Option(min=0, max=12, help="Round coordinates to this many places.")
    ] = 4,
    overwrite: options.Overwrite = False,
    root: options.Root = None,
    images: options.Images = None,
    format: options.Format = None,
    split: options.Split = None,
    encoding: options.Encoding = "utf-8-sig",
    skip_bad: options.SkipBad = False,
    json: options.Json = False,
) -> None:
    """Write labels in another tool's format, and say what is lost."""
    from mt_labels.formats import read_dataset
    from mt_labels.formats.converting import convert_dataset, destination

    out = destination(source, to, out, root=root)
    dataset = read_dataset(
        source, format, split, root=root, images=images, encoding=encoding, skip_bad=skip_bad
    )
    with console.progress("Writing") as progress:
        report = convert_dataset(
            dataset,
            out,
            to,
            val_share=val_share or 0.0,
            seed=seed,
            copy_photos=copy_photos,
            decimals=decimals,
            overwrite=overwrite,
            progress=progress,
        )
    if json:
        console.say_json(report)
        return
    console.say(f"Wrote {report['from']} labels as {report['to']} to {out}")
    rows = [[name, *counts.values()] for name, counts in report["splits"].items()]
    console.say_table(rows, ("split", "photos", "instances", "ignored"))
    for line in report["skipped"]:
        console.say(f"Skipped: {line}")
    for line in report["notes"]:
        console.say(f"Note: {line}")
