from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from .. import console
from ..options import Json, Mu, Ocr, ShortSide, Stride, reads_labels


@reads_labels
def viz(
    image: Annotated[Path, Argument(help="A photo. With --labels, its name is enough.")],
    labels: Annotated[
        list[str] | None,
        Option(
            "--labels", "--cache", help="Any source of labels. Default: looked for near the photo."
        ),
    ] = None,
    model: Annotated[
        Path | None, Option(help="Also show this run's detections; no labels are needed.")
    ] = None,
    out: Annotated[
        Path | None, Option(help="A .png or .jpg. Default: NAME_sheet.png in this folder.")
    ] = None,
    ocr: Ocr = None,
    short_side: ShortSide = None,
    mu: Mu = None,
    stride: Stride = None,
    json: Json = False,
    **reading: Any,
) -> None:
    """Draw a photo's labels, their targets and the reconstruction."""
    from mt_labels.viz.photo_sheet import sheet_of_photo
    from mt_labels.viz.sheet import check_destination

    out = check_destination(out or f"{image.stem}_sheet.png")
    detect = None
    if model is not None:
        from mt_labels.trainer import load_detector

        detect = load_detector(model, short_side=short_side).detect
    has_extra = all(map(find_spec, ("onnxruntime", "huggingface_hub")))
    sheet = sheet_of_photo(
        image,
        labels or None,
        detect=detect,
        label=partial(_label, ocr) if ocr or has_extra else None,
        short_side=short_side,
        mu=mu,
        stride=stride,
        **reading,
    )
    sheet.save(out)
    report = sheet.report
    if json:
        return console.say_json({"out": out, **report})
    rows = [
        (f"{fate}: {reason}", count)
        for fate, reasons in report.get("instances", {}).items()
        for reason, count in reasons.items()
    ]
    counts = ("model_labelled", "split_center_masks", "characters", "mined_characters")
    rows += [(key.replace("_", " "), report[key]) for key in counts if report.get(key)]
    if report.get("mean_iou") is not None:
        rows.append(("mean IoU of the reconstruction", f"{report['mean_iou']:.3f}"))
    if model is not None:
        rows.append(("detections", report["detections"]))
    if rows:
        console.say_table(rows)
    console.say(f"Wrote {out}")


def _label(folder: Path | None, name: str, image: Any) -> Any:
    """The models are loaded only once it is clear that the photo has no labels."""
    from mt_labels.inference.ocr import load_ocr
    from mt_labels.label import model_labels

    sample = model_labels(name, image, load_ocr(folder))
    console.remark("The photo has no labels, so these are a model's. To keep them, run label.")
    return sample
