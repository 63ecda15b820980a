from pathlib import Path
from typing import Annotated, Any

from typer import Option

from mt_labels.phrases import counted

from .. import console
from .. import options as opt
from ..options import Ocr, reads_labels


@reads_labels
def crops(
    sources: opt.Sources,
    out: Annotated[Path, Option(help="A new folder, or one that crops has written before.")],
    to: Annotated[str, Option(help="paddleocr, doctr or imagefolder.")] = "paddleocr",
    height: Annotated[int, Option(help="Of each crop, in pixels.")] = 48,
    margin: Annotated[float, Option(help="Room around the text, as a share of its height.")] = 0.1,
    orient: Annotated[
        bool, Option("--orient", help="Let the pretrained recogniser tell which way up text is.")
    ] = False,
    ocr: Ocr = None,
    overwrite: opt.Overwrite = False,
    json: opt.Json = False,
    **reading: Any,
) -> None:
    """Write a straightened picture of each word with its text, to train a recogniser."""
    from mt_labels.crops import write_crops
    from mt_labels.inference.ocr import load_ocr

    models = load_ocr(ocr, threads=1) if orient or ocr else None
    with console.progress("Cropping") as progress:
        done = write_crops(
            sources,
            out,
            to,
            height=height,
            margin=margin,
            ocr=models,
            overwrite=overwrite,
            progress=progress,
            **reading,
        )
    if json:
        return console.say_json(done.to_dict())
    rows = [
        ("Instances", done.instances),
        *((f"  skipped: {reason}", count) for reason, count in done.skipped.items()),
        ("Crops", done.crops),
        *((f"  in {split}", count) for split, count in done.splits.items() if split != "none"),
        ("  unbent", done.bent),
        *((f"  turned, as the text runs {way}", count) for way, count in done.turned.items()),
        ("  model-labelled", done.model_labelled),
    ]
    console.say_table(row for row in rows if row[1])
    console.say_notes(done.notes)
    console.say(f"Wrote {counted(done.crops, 'crop')} to {done.out}, for {done.format}")
