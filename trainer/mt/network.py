"""The MT network (Yang et al., 2021)."""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mt_labels.trainer.config import Config
from mt_labels.trainer.data import Batch, TextDataset
from mt_labels.trainer.pyramid import Pyramid, conv_block, upsample
from mt_labels.trainer.sides import Photo

from .losses import mt_losses


class MTNet(nn.Module):
    """A pyramid joined at stride 4, and two smoothing blocks: one for masks, one for distances."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.weights = {
            "center": config.center_weight,
            "gap": config.gap_weight,
            "pmd": config.pmd_weight,
            "rays": config.ray_weight,
        }
        self.pyramid = Pyramid(config)
        joined, width = 4 * config.channels, config.channels
        self.smooth = nn.Sequential(
            nn.Conv2d(joined, joined, 3, padding=1, groups=joined, bias=False),
            conv_block(joined, width, 1),
        )
        self.masks = nn.Conv2d(width, 2 if config.gap_weight else 1, 1)
        nn.init.constant_(self.masks.get_parameter("bias"), -3.0)  # Most pixels are background.
        self.distances = None
        if config.pmd_weight or config.ray_weight:
            head = nn.Conv2d(width, 9, 1)
            nn.init.constant_(head.get_parameter("bias"), math.log(16))
            self.distances = nn.Sequential(
                nn.Conv2d(joined, joined, 3, groups=joined, bias=False),
                nn.Conv2d(joined, width, 1),
                nn.ReLU(inplace=True),
                head,
            )

    def forward(self, images: Tensor) -> Tensor:
        """(B, H, W) center-mask probabilities of (B, H, W, 3) uint8 photos."""
        logits = self.masks(self.smooth(self._features(images)))[:, :1]
        return upsample(logits.float(), 4.0)[:, 0, : images.shape[1], : images.shape[2]].sigmoid()

    def heads(self, batch: Batch) -> dict[str, Tensor]:
        """Every head's output, as `mt_losses` takes them."""
        features = self._features(batch["image"])
        height, width = batch["center_mask"].shape[1:]
        logits = self.masks(self.smooth(features)).float().contiguous()
        logits = upsample(logits, 4.0)
        if batch["stride"] > 1:
            logits = F.avg_pool2d(logits, batch["stride"], ceil_mode=True)
        outputs = dict(zip(("center", "gap"), logits[..., :height, :width].unbind(1), strict=False))
        if self.distances is not None:
            # Distances are only judged at the centres, so only those 3 x 3 windows are computed.
            logs = self.distances(_windows(features, batch["photo"], batch["centers"]))[..., 0, 0]
            outputs |= {"pmd": logs[:, 0], "rays": logs[:, 1:]}
        return {name: x for name, x in outputs.items() if name == "center" or self.weights[name]}

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        return mt_losses(self.heads(batch), batch, self.weights, self.config.cross_entropy)

    def dataset(self, photos: Sequence[Photo]) -> TextDataset:
        config = self.config
        return TextDataset(
            photos,
            config.augmentation(),
            short_side=config.short_side,
            mu=config.mu,
            balance=config.balance,
            separation=config.separation,
        )

    def _features(self, images: Tensor) -> Tensor:
        levels = self.pyramid(images)
        return torch.cat([upsample(level, 2.0**i) for i, level in enumerate(levels)], dim=1)


def _windows(features: Tensor, photo: Tensor, centers: Tensor) -> Tensor:
    """(M, C, 3, 3): the stride-4 cells around each centre."""
    _, channels, height, width = features.shape
    around = torch.arange(-1, 2, device=features.device)
    x = ((centers[:, 0, None] // 4).long() + around).clamp(0, width - 1)
    y = ((centers[:, 1, None] // 4).long() + around).clamp(0, height - 1)
    cells = (photo[:, None, None] * height + y[:, :, None]) * width + x[:, None, :]
    rows = features.permute(0, 2, 3, 1).reshape(-1, channels).index_select(0, cells.flatten())
    return rows.view(-1, 3, 3, channels).permute(0, 3, 1, 2)
