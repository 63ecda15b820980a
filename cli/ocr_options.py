"""Arguments of the commands that run the pretrained OCR models."""

from pathlib import Path
from typing import Annotated

from typer import Option

Ocr = Annotated[
    Path | None,
    Option(help="A folder of PP-OCR models. Default: $MT_LABELS_OCR, or else they are downloaded."),
]
