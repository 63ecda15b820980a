from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..console import say, say_json, say_table
from ..options import Encoding, Format, Images, Json, Root, Split

_MOST_LINES = 10
_COUNTS = """
photos {photos:,}{of}, labels {labels:,}, detections {detections:,}, matched {matched:,}
ignored: labels {ignored_labels:,}, detections {ignored_detections:,}
mistakes: false detections {false:,}, misses {miss:,}, merges {merge:,}, splits {split:,}"""


def eval(
    truth: Annotated[str, Argument(help="A label folder, file or zip, a benchmark, or a cache.")],
    detections: Annotated[
        str, Argument(help="A folder, file or zip in any label format, or of bare coordinates.")
    ],
    protocol: Annotated[
        str, Option(help="icdar2015, icdar2013, total-text, ctw1500, msra-td500 or tiou.")
    ] = "icdar2015",
    split: Split = None,
    min_score: Annotated[float | None, Option(help="Drop detections that score less.")] = None,
    sweep: Annotated[
        bool, Option("--sweep", help="Use the score threshold with the best F, marked as tuned.")
    ] = False,
    yx: Annotated[bool, Option("--yx", help="The detections' points are y,x.")] = False,
    upright: Annotated[
        bool | None,
        Option(
            "--upright/--stored",
            help="Whether the detections are on the EXIF-turned picture or on the stored pixels. "
            "Default: as their format has it.",
        ),
    ] = None,
    html: Annotated[Path | None, Option(help="Write a report with every kind of mistake.")] = None,
    root: Root = None,
    images: Images = None,
    format: Format = None,
    detections_format: Annotated[str | None, Option(help="The same for the detections.")] = None,
    encoding: Encoding = "utf-8-sig",
    json: Json = False,
) -> None:
    """Score detections against labels, and show what went wrong."""
    from mt_labels import evaluation
    from mt_labels.errors import InputError
    from mt_labels.evaluation.sources import opened, read_detections, read_truth

    if sweep and min_score is not None:
        raise InputError("--sweep picks the threshold itself; leave out --min-score")
    held = opened(truth, format=format, split=split, root=root, images=images, encoding=encoding)
    labels = read_truth(held, split)
    found = read_detections(detections, split, labels, format=detections_format, encoding=encoding)
    options: dict[str, Any] = {"split": split, "yx": yx, "upright": upright}
    if sweep:
        result = evaluation.sweep(labels, found, protocol, **options)
    else:
        result = evaluation.evaluate(labels, found, protocol, min_score=min_score, **options)
    if html:
        from mt_labels.viz.reports import write_evaluation_report

        write_evaluation_report(result, html, photos=held, title=f"{detections} on {truth}")
    summary = result.summary()
    if json:
        return say_json({**summary, "mistakes": list(map(result.describe, result.mistakes))})

    say(f"{protocol}: {result.rules}; {result.threshold}")
    rows = {protocol: summary, "tiou": summary["tiou"]}
    say_table(
        [(name, *(f"{row[key]:.4f}" for key in summary["tiou"])) for name, row in rows.items()],
        ("", "precision", "recall", "F"),
    )
    splits = f" ({', '.join(summary['splits'])})" if summary["splits"] else ""
    say(_COUNTS.format(of=splits, **summary, **summary["mistake_counts"]))
    for name, heading in evaluation.REMARKS.items():
        if lines := summary[name]:
            say(f"\n{heading} ({len(lines):,}):")
            for line in lines[:_MOST_LINES]:
                say(f"  {line}")
            if lines[_MOST_LINES:]:
                say(f"  and {len(lines) - _MOST_LINES:,} more; --json lists all")
    for hint in result.hints:
        say(f"\nhint: {hint}")
    if html:
        say(f"\nreport: {html}")
