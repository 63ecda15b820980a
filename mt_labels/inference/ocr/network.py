"""One of PP-OCR's networks in onnxruntime, tried before it is trusted."""

from pathlib import Path

import numpy as np

from mt_labels.arrays import Array
from mt_labels.errors import InputError
from mt_labels.io.files import shown


class Network:
    """From (B, 3, H, W) float32 pixels to the network's first output."""

    def __init__(self, path: Path, threads: int, role: str) -> None:
        import onnxruntime

        self.path, self.role = path, role
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4  # Its errors are raised too, and ours say it shorter.
        options.enable_mem_pattern = False  # It would keep a plan for each size of picture.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except Exception:  # Its errors share no base class.
            raise InputError(
                f"{shown(path)} is damaged, or not an ONNX model; delete it and download it again"
            ) from None
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    def __call__(self, batch: Array) -> Array:
        return self._session.run(None, {self._session.get_inputs()[0].name: batch})[0]

    def probe(self, height: int, width: int) -> Array:
        """The probabilities that it gives for a grey picture. Any other answer is refused."""
        try:
            answer = self(np.zeros((1, 3, height, width), np.float32))
            if ((answer >= 0) & (answer <= 1.001)).all():
                return answer
        except Exception:  # onnxruntime's errors share no base class.
            raise self.foreign() from None
        raise self.foreign()

    def foreign(self) -> InputError:
        return InputError(
            f"{shown(self.path)} is not a PP-OCR {self.role}; name a folder that has one with "
            "--ocr, or leave that out to download it"
        )
