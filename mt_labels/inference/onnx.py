"""Exported models, run by onnxruntime."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from mt_labels.arrays import Array, Image
from mt_labels.errors import InputError

from .card import CARD_KEY, Card


def load_onnx(path: Path) -> tuple[Callable[[Image], Array], Card]:
    """The network as a function from a photo to its probability map, and its card."""
    import onnxruntime

    try:
        session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    except Exception as error:  # Its errors share no base class.
        raise InputError(f"{path} is damaged, or not an ONNX model ({error})") from None

    def network(image: Image) -> Array:
        [probabilities] = session.run(None, {"images": np.ascontiguousarray(image)[None]})
        return probabilities[0]

    return network, Card.from_json(session.get_modelmeta().custom_metadata_map.get(CARD_KEY), path)
