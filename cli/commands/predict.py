from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mt_labels.errors import InputError, LabelError

from .. import console
from .. import options as opt


def predict(
    run: opt.Run,
    photos: Annotated[list[Path], Argument(help="Photos, or folders or zips of them.")],
    out: Annotated[Path, Option(help="The folder for the polygons.")] = Path("predictions"),
    to: opt.To = "icdar",
    overlays: Annotated[
        bool, Option("--overlays", help="Also draw each result, into OUT/overlays.")
    ] = False,
    min_score: Annotated[
        float | None, Option(min=0, max=1, help="Default: the one picked in training.")
    ] = None,
    short_side: Annotated[
        int | None,
        Option(min=1, help="Resize photos to this; raise it for small text. Default: the model's."),
    ] = None,
    tile: Annotated[int, Option(help="Resized photos larger than this go in tiles.")] = 2048,
    rectangles: opt.Rectangles = False,
    exif: Annotated[bool, Option(help="Turn photos upright by their EXIF tag.")] = True,
    device: opt.Device = None,
    overwrite: opt.Overwrite = False,
    json: opt.Json = False,
) -> None:
    """Find the text in photos with a trained model."""
    from mt_labels import trainer
    from mt_labels.formats import write_dataset
    from mt_labels.formats.registry import format_name

    to = format_name(to, writing=True)
    if not overwrite and (out.is_file() or any(out.glob("*"))):
        raise InputError(f"{out} is not empty; choose another --out, or pass --overwrite")
    detector = trainer.load_detector(
        run,
        device=device,
        short_side=short_side,
        min_score=min_score,
        tile=tile,
        rectangles=rectangles,
    )
    pictures = out / "overlays" if overlays else None
    with console.progress("Predicting") as progress:
        found = trainer.predict(
            detector, photos, upright=exif, overlays=pictures, progress=progress
        )
    notes = write_dataset(found, out, to, decimals=2, overwrite=overwrite)
    console.say_written(found, out, to, notes, json=json)
    if found.problems:
        raise LabelError(found.problems, "These photos have no result; the others were written.")
