"""Labels and targets as the rows of named arrays, and back."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays import Array, Floats, Size
from ..files import File, ZipMember
from ..geometry.ragged import pack, unpack
from ..sample import Characters, Sample
from .manifest import Settings
from .parts import Record

if TYPE_CHECKING:
    from ..targets import Targets

Rows = Callable[[str], Array]
"""Gives one photo's rows of the named array."""


def encode_labels(sample: Sample, original_size: Size, size: Size) -> Record:
    points, offsets = pack(sample.polygons)
    found = sample.characters
    character_points, character_offsets = pack([] if found is None else found.polygons)
    characters = np.zeros((len(character_offsets) - 1, 5), "<f8")
    if found is not None:
        characters.T[:] = (
            np.diff(character_offsets),
            found.words,
            found.ignore,
            found.mined,
            found.scores,
        )
    photo = sample.image_path
    info = {
        "size": size,
        "original_size": original_size,
        "upright": bool(sample.upright),
        "texts": list(sample.texts),
        "marks": list(sample.marks),
        "scores": None if sample.scores is None else np.asarray(sample.scores).tolist(),
        "character_texts": None if found is None else list(found.texts),
        "label_path": sample.label_path and str(sample.label_path),
        "image_id": sample.image_id,
        "image_path": str(photo.archive if isinstance(photo, ZipMember) else photo),
        "zip_member": photo.member if isinstance(photo, ZipMember) else None,
    }
    return {
        "info": np.frombuffer(json.dumps(info, separators=(",", ":")).encode(), np.uint8),
        "points": points,
        "instances": np.array([np.diff(offsets), sample.ignore, sample.lines], "<i4").T,
        "character_points": character_points,
        "characters": characters,
    }


def decode_info(rows: Rows) -> dict[str, Any]:
    return json.loads(rows("info").tobytes())


def decode_labels(rows: Rows, info: dict[str, Any], name: str, split: str | None) -> Sample:
    """The sample without its characters, which training on words never needs."""
    vertices, ignore, lines = rows("instances").T
    photo: File = Path(info["image_path"])
    if info["zip_member"] is not None:
        photo = ZipMember(Path(info["image_path"]), info["zip_member"])
    return Sample(
        name,
        split_points(rows("points"), vertices),
        info["texts"],
        ignore != 0,
        split=split,
        image_path=photo,
        size=tuple(info["original_size"]),
        upright=info["upright"],
        scores=None if info["scores"] is None else np.array(info["scores"], np.float64),
        marks=info["marks"],
        label_path=info["label_path"],
        lines=lines.tolist(),
        image_id=info.get("image_id"),
    )


def decode_characters(rows: Rows, info: dict[str, Any]) -> Characters | None:
    if info["character_texts"] is None:
        return None
    vertices, words, ignore, mined, scores = rows("characters").T
    return Characters(
        split_points(rows("character_points"), vertices),
        info["character_texts"],
        words.astype(np.int64),
        ignore != 0,
        scores.copy(),
        mined != 0,
    )


def encode_targets(targets: "Targets") -> Record:
    from .runs import encode_masks  # Readers never load numba for it.

    masks = (targets.center_mask, targets.text_mask, targets.valid_mask)
    return {
        "masks": encode_masks(*masks, targets.stride),
        "centers": targets.centers,
        "center_valid": targets.center_valid,
        "pmd": targets.pmd,
        "rays": targets.rays,
        "outcomes": np.array([targets.outcomes, targets.pieces], "<i4").T,
    }


def decode_mask(runs: Array, column: int, size: Size, stride: int) -> Array:
    """The center (1), text (2), valid (3) or GAP (4) mask."""
    counts = runs[:, column] if column < 4 else stride**2 - (runs[:, 2] - runs[:, 1])
    values = counts.astype(np.uint8) if stride == 1 else counts.astype(np.float32) / stride**2
    return np.repeat(values, runs[:, 0]).reshape(-(-size[0] // stride), -1)


def decode_targets(rows: Rows, size: Size, settings: Settings) -> "Targets":
    from ..targets import Targets

    runs = rows("masks")
    center, text, valid, gap = (decode_mask(runs, k, size, settings.stride) for k in (1, 2, 3, 4))
    outcomes, pieces = rows("outcomes").T
    return Targets(
        center_mask=center,
        text_mask=text,
        gap_mask=gap,
        valid_mask=valid,
        centers=rows("centers"),
        pmd=rows("pmd"),
        rays=rows("rays"),
        center_valid=rows("center_valid"),
        outcomes=outcomes.astype(np.uint8),
        pieces=pieces.copy(),
        size=size,
        mu=settings.mu,
        stride=settings.stride,
    )


def split_points(points: Floats, vertices: Array) -> list[Floats]:
    return unpack(points, np.concatenate([[0], vertices.cumsum()]).astype(np.int64))
