"""Arguments that several commands share, so that their names and help agree."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Source = Annotated[
    str,
    Argument(
        help="A label folder, file or zip, or a benchmark: ctw1500, total-text, icdar2015, "
        "icdar2013, msra-td500, synthtext."
    ),
]
Root = Annotated[Path | None, Option(help="The benchmark's own folder.")]
Images = Annotated[
    Path | None, Option(help="Folder or zip with the photos, if they are not beside the labels.")
]
Format = Annotated[str | None, Option(help="The label format. Default: told from the content.")]
Encoding = Annotated[str, Option(help="Text encoding of the label files.")]
Split = Annotated[str | None, Option(help="Only this split, such as train or test.")]
SkipBad = Annotated[
    bool, Option("--skip-bad", help="Go on without photos that have unusable labels or pixels.")
]
ShortSide = Annotated[
    int | None,
    Option(min=1, help="Resize photos to this. Default: 640, or 736 for ICDAR and MSRA-TD500."),
]
Mu = Annotated[float, Option(help="The center mask lies mu x PMD inside the contour; 0 < mu < 1.")]
Stride = Annotated[int, Option(min=1, help="Input pixels per mask cell.")]
Workers = Annotated[int | None, Option(min=1, help="Worker processes. Default: all cores.")]
ValShare = Annotated[
    float | None, Option(help="Move about this share of the training or unsplit photos to val.")
]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
Json = Annotated[bool, Option("--json", help="Print the report as JSON.")]
Device = Annotated[str | None, Option(help="Such as cpu or cuda. Default: a GPU if there is one.")]
Run = Annotated[Path, Argument(help="A folder made by train, or a model file.")]
To = Annotated[str, Option(help="coco, doctr, icdar, label-studio, labelme, mmocr or paddleocr.")]
Rectangles = Annotated[bool, Option("--rectangles", help="Write turned rectangles, not polygons.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace files in --out that differ.")]
