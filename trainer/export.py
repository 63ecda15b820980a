"""MT models as ONNX files."""

import logging
import re
import warnings
from pathlib import Path

import onnxscript  # noqa: F401  (torch would miss it only later, and not name our extra)
import torch

from mt_labels.errors import InputError
from mt_labels.inference.card import CARD_KEY, find_model
from mt_labels.io.output import claim_file, replace_file

from .checkpoints import load_model


def export_onnx(run: str | Path, out: str | Path | None = None) -> Path:
    """Write the run's model as one ONNX file, by default beside it, and return the path.

    The input ``images`` is (B, H, W, 3) uint8 RGB of any size, and the output ``probability`` is
    (B, H, W). The settings and thresholds travel in the metadata.
    """
    path = find_model(run)
    out = path.with_suffix(".onnx") if out is None else Path(out)
    if out.suffix.lower() != ".onnx":
        raise InputError(f"{out} must end in .onnx")
    claim_file(out, re.compile(CARD_KEY.encode() + rb'.{1,4}\{"version"', re.S), "a model")
    network, card = load_model(path)
    if card.config["model"] != "mt":
        raise InputError("only MT models export: TextFuseNet's regions and Soft-NMS run in Python")
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    free = torch.export.Dim.DYNAMIC
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # Within torch itself.
        program = torch.onnx.export(
            network,
            (torch.zeros(2, 70, 100, 3, dtype=torch.uint8),),
            input_names=["images"],
            output_names=["probability"],
            dynamic_shapes=[{0: free, 1: free, 2: free}],
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    for node in model.graph.node:  # Their stack traces would publish the user's folder names.
        del node.metadata_props[:]
    model.metadata_props.add(key=CARD_KEY, value=card.to_json())
    replace_file(out, [model.SerializeToString()], durable=True)
    return out
