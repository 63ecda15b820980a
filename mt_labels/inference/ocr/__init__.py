"""Pretrained text detection and recognition with PP-OCR, through onnxruntime and without torch."""

from .reader import Ocr, Texts, load_ocr

__all__ = ["Ocr", "Texts", "load_ocr"]
