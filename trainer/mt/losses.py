"""MT's four losses (Eq. 12 to 19), on plain tensors."""

from collections.abc import Mapping
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

WEIGHTS = {"center": 1.0, "gap": 0.25, "pmd": 0.25, "rays": 0.25}


def dice_loss(logits: Tensor, target: Tensor, valid: Tensor) -> Tensor:
    """1 - (2 |P T| + 1) / (|P| + |T| + 1) over the valid pixels of the whole batch."""
    found, target = logits.float().sigmoid() * valid, target.float()
    return 1 - (2 * (found * target).sum() + 1) / (found.sum() + (target * valid).sum() + 1)


def log_ratio_loss(predicted_logs: Tensor, distances: Tensor) -> Tensor:
    """The mean of log(max / min) of prediction and truth; 0 where there are no distances."""
    errors = (predicted_logs.float() - distances.clamp(min=0.5).log()).abs()
    return errors.sum() / max(errors.numel(), 1)


def mt_losses(
    outputs: Mapping[str, Tensor],
    batch: Mapping[str, Any],
    weights: Mapping[str, float] = WEIGHTS,
    cross_entropy: float = 0.0,
) -> dict[str, Tensor]:
    """The loss of each head in ``outputs``, and their weighted sum as ``total``.

    ``center`` and ``gap`` are (B, H, W) logits the size of the batch's masks; ``gap`` is high on
    the ring. ``pmd`` (M,) and ``rays`` (M, 8) are logs of distances at the batch's centres.
    """
    valid, center = batch["valid_mask"].float(), batch["center_mask"].float()
    losses = {"center": dice_loss(outputs["center"], center, valid)}
    if cross_entropy:
        logits = outputs["center"].float()
        total = F.binary_cross_entropy_with_logits(logits, center, valid, reduction="sum")
        # Against the amount of text, not of pixels, so that it stays in proportion to Dice.
        amount = torch.maximum((center * valid).sum(), valid.sum() / 50) + 1
        losses["center"] = losses["center"] + cross_entropy * total / (4 * amount)
    if "gap" in outputs:
        losses["gap"] = dice_loss(outputs["gap"], 1 - batch["gap_mask"].float(), valid)
    for name in ("pmd", "rays"):
        if name in outputs:
            losses[name] = log_ratio_loss(outputs[name], batch[name])
    losses["total"] = torch.stack([weights[name] * loss for name, loss in losses.items()]).sum()
    return losses
