from pathlib import Path
from shlex import quote
from typing import Annotated

from typer import Option

from .. import console
from ..options import Json


def demo(
    out: Annotated[Path, Option(help="The folder to write into.")] = Path("mt-labels-demo"),
    json: Json = False,
) -> None:
    """Try it all on synthetic scenes, with nothing to download."""
    with console.progress("Running the demo (the first run compiles)") as progress:
        from mt_labels.viz.demo import run_demo

        report = run_demo(out, progress=progress).to_dict()
    if json:
        return console.say_json(report)
    scenes, cache, photo = (quote(str(report[key])) for key in ("scenes", "cache", "photo"))
    counts = "{photos} photos, {words} words, {characters} characters"
    scores = "mean IoU {mean_iou:.3f} with the labels, F-measure {f_measure:.3f}"
    console.say_table(
        [
            ("Scenes", f"{scenes}: {counts.format(**report)}"),
            ("Cache", f"{cache}: photos, labels and MT targets"),
            ("Reconstruction", scores.format(**report)),
            ("Picture", report["sheet"]),
        ]
    )
    console.say(
        "\nOpen the picture, then try:\n"
        f"  mt-labels info {cache}\n"
        f"  mt-labels viz {photo} --stride 4\n"
        "  mt-labels check YOUR_LABELS\n"
        "  mt-labels build YOUR_LABELS --out cache.zarr"
    )
