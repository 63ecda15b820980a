from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from mt_labels.phrases import counted

from .. import console
from .. import options as opt
from ..options import Ocr, reads_labels


@reads_labels
def label(
    sources: Annotated[
        list[str],
        Argument(help="Photos, PDFs, folders or zips of them, or a label set to fill in."),
    ],
    out: Annotated[Path, Option(help="A new folder, or one that label has written before.")],
    unit: Annotated[str, Option(help="word or line.")] = "word",
    to: opt.To = "coco",
    model: Annotated[
        Path | None, Option(help="Your own run finds the outlines, and the recogniser reads them.")
    ] = None,
    ocr: Ocr = None,
    fill_empty: Annotated[
        bool, Option("--fill-empty", help="Also label photos that are labelled as having no text.")
    ] = False,
    copy_photos: Annotated[
        bool | None,
        Option(help="Copy the photos beside the labels. Default: where that is needed."),
    ] = None,
    workers: opt.Workers = None,
    overwrite: opt.Overwrite = False,
    json: opt.Json = False,
    **reading: Any,
) -> None:
    """Outline and read the text in photos with a pretrained model.

    In a label set, only what is missing is filled in. Run it again to resume.
    """
    from mt_labels.inference.ocr import load_ocr
    from mt_labels.label import label_dataset

    detector = None
    if model is not None:
        from mt_labels.trainer import load_detector

        detector = load_detector(model)
    models = load_ocr(ocr, threads=workers)
    with console.progress("Labelling") as progress:
        done = label_dataset(
            sources,
            out,
            to,
            ocr=models,
            detector=detector,
            fill_empty=fill_empty,
            copy_photos=copy_photos,
            workers=workers,
            overwrite=overwrite,
            progress=progress,
            unit=unit,
            **reading,
        )
    report = done.to_dict()
    if json:
        return console.say_json(report)
    rows = [
        ("Photos labelled", done.photos_labelled),
        (f"  {unit}s read", done.found),
        ("  unreadable, marked as ignored", done.unread),
        ("Outlines that got a text", done.texts_filled),
        ("Outlines that cannot be read", done.texts_missing),
    ]
    if shown := [row for row in rows if row[1]]:
        console.say_table(shown)
    console.say_notes(report["notes"])
    totals = f"{counted(done.instances, 'instance')} for {counted(done.photos, 'photo')}"
    console.say(f"Wrote {totals} to {done.out}, as {done.format}")
    added = done.photos_labelled or done.texts_filled
    console.say("What was added is model-labelled; check it." if added else "Nothing was added.")
