"""Targets after torchvision's augmentation: ``python examples/own_augmentation.py LABELS``."""

import sys

import numpy as np
import torch
from torchvision import tv_tensors
from torchvision.transforms import v2

import mt_labels as mt

torch.manual_seed(0)
transform = v2.Compose([v2.RandomRotation(30), v2.RandomCrop(384, pad_if_needed=True)])

for sample in mt.read_dataset(sys.argv[1])[:4]:
    image = mt.read_image(sample.image_path, upright=sample.upright)
    # Polygons go through as key points. Leave those outside the crop where they are: clamping
    # would bend the text, and make_targets cuts the masks itself.
    outlines = [tv_tensors.KeyPoints(p, canvas_size=image.shape[:2]) for p in sample.polygons]
    view, *outlines = transform(v2.functional.to_image(image), *outlines)
    polygons = [np.asarray(outline) for outline in outlines]

    targets = mt.make_targets(polygons, view.shape[1:], sample.ignore)
    db = mt.make_db_targets(polygons, view.shape[1:], sample.ignore)
    print(f"{sample.name}: {targets.center_mask.sum()} MT and {db.shrink_map.sum()} DB pixels")
