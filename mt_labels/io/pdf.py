"""The pages of a PDF, each as a photo that is drawn when it is read."""

import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from mt_labels.errors import InputError

from .files import READ_ERRORS, File, Packed, shown

DPI = 200
_MOST_PIXELS = 36e6
"""A poster is drawn at fewer dots to the inch."""
_PDFIUM = threading.Lock()
"""It must never run in two threads at once."""


@dataclass(frozen=True)
class PdfPage(Packed):
    """It reads as a PNG, and can be sent to another process."""

    document: File
    number: int
    """From 1."""

    @property
    def name(self) -> str:
        return f"{PurePosixPath(self.document.name).stem}_page{self.number:04}.png"

    def read_bytes(self) -> bytes:
        with _opened(self.document) as document:
            page = document[self.number - 1]
            width, height = page.get_size()
            scale = min(DPI / 72, (_MOST_PIXELS / max(width * height, 1)) ** 0.5)
            picture = page.render(scale=scale).to_pil().convert("RGB")
        picture.save(data := io.BytesIO(), "PNG", compress_level=3)
        return data.getvalue()

    def __str__(self) -> str:
        return f"{self.document}/page {self.number}"


def pages_of(pdf: File) -> list[PdfPage]:
    with _opened(pdf) as document:
        return [PdfPage(pdf, number + 1) for number in range(len(document))]


@contextmanager
def _opened(pdf: File) -> Iterator[Any]:
    import pypdfium2

    try:
        source = pdf if isinstance(pdf, Path) else pdf.read_bytes()
        with _PDFIUM, pypdfium2.PdfDocument(source) as document:
            document.init_forms()  # Or what was typed into a form would not be drawn.
            yield document
    except (pypdfium2.PdfiumError, ValueError, *READ_ERRORS) as error:
        remedy = "save it without its password" if "password" in str(error) else "replace it"
        raise InputError(f"{shown(pdf)}: cannot read the PDF; {remedy}") from None
