from pathlib import Path
from typing import Annotated

from typer import Option

from .. import console
from ..options import Json, Run


def export(
    run: Run,
    out: Annotated[Path | None, Option(help="Default: model.onnx in the run's folder.")] = None,
    json: Json = False,
) -> None:
    """Write a trained MT model as ONNX."""
    from mt_labels.trainer import export_onnx

    path = export_onnx(run, out)
    if json:
        console.say_json({"model": path})
    else:
        console.say(f"Wrote {path}. Try it with: mt-labels predict {path} PHOTO --out DIR")
