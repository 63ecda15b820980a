"""Detectors small enough to train in a test, with nothing to download."""

from mt_labels.trainer import make_config

SETTINGS = {
    "backbone": "test_resnet",
    "pretrained": False,
    "channels": 16,
    "short_side": None,
    "crop": 96,
    "batch": 2,
    "steps": 4,
    "validations": 1,
}
ARGUMENTS = ["--preset", "cpu", "--device", "cpu", *(f"--set={k}={v}" for k, v in SETTINGS.items())]


def tiny(model="mt", **changes):
    return make_config(model, "cpu", **SETTINGS | changes)
