"""The pretrained recogniser, for the text of a drawn outline."""

import os
from functools import cache
from importlib.util import find_spec

from mt_labels.arrays import Floats, Image
from mt_labels.inference.ocr import load_ocr
from mt_labels.inference.ocr.models import FOLDER_VARIABLE, find_models
from mt_labels.io.files import StrPath

from .session import Recogniser


def pretrained(folder: StrPath | None = None) -> Recogniser | None:
    """None without the ``ocr`` extra. The models load, or download, at the first outline."""
    if folder or os.environ.get(FOLDER_VARIABLE):
        import onnxruntime  # noqa: F401  What was asked for and cannot work is said at once.

        find_models(folder)
    elif not all(map(find_spec, ("onnxruntime", "huggingface_hub"))):
        return None
    models = cache(lambda: load_ocr(folder))

    def read(image: Image, outline: Floats) -> str:
        return models().transcribe(image, [outline]).texts[0]

    return read
