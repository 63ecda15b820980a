"""Output folders that a command may write into again."""

from pathlib import Path

from .errors import InputError


def claim_folder(out: Path, command: str) -> None:
    """Mark ``out`` as the command's own. One with anything in it must have the mark already."""
    marker = out / f".mt-labels-{command}"
    if out.exists() and not marker.exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} is not empty and {command} did not make it; choose another --out")
    out.mkdir(parents=True, exist_ok=True)
    marker.touch()
