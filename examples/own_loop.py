"""Our Dataset and losses in a plain PyTorch loop: ``python examples/own_loop.py CACHE``."""

import sys

import torch
from torch import nn
from torch.utils.data import DataLoader

from mt_labels.augmentation import Augmentation
from mt_labels.trainer import TextDataset, collate, mt_losses

torch.manual_seed(0)
dataset = TextDataset(sys.argv[1], Augmentation(crop=128), short_side=256)
loader = DataLoader(dataset, batch_size=4, shuffle=True, collate_fn=collate)

# Any network that gives logits the size of the masks. Here: the center mask and the GAP ring.
network = nn.Sequential(nn.Conv2d(3, 8, 5, padding=2), nn.ReLU(), nn.Conv2d(8, 2, 5, padding=2))
optimizer = torch.optim.Adam(network.parameters(), 1e-2)

for epoch in range(3):
    for batch in loader:
        logits = network(batch["image"].permute(0, 3, 1, 2) / 255)
        loss = mt_losses({"center": logits[:, 0], "gap": logits[:, 1]}, batch)["total"]
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    print(f"epoch {epoch}: loss {loss.item():.3f}")
