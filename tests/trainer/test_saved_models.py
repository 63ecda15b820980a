import zipfile
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch

from mt_labels import trainer
from mt_labels.trainer.checkpoints import load_model


@pytest.mark.parametrize("model", ["mt", "textfusenet"])
def test_a_version_1_model_opens_whole(model, tmp_path):
    """Its weights repeat a short pattern, so that the file is small."""
    with zipfile.ZipFile(Path(__file__).with_name("version-1.zip")) as archive:
        path = Path(archive.extract(f"{model}.safetensors", tmp_path))
    network, card = load_model(path)
    assert (card.config["model"], card.config["short_side"], card.min_score) == (model, 64, 0.25)
    assert card.always_across
    torch.testing.assert_close(dict(network.state_dict()), safetensors.torch.load_file(path))
    image = (np.arange(64 * 64 * 3) * 7 % 256).astype(np.uint8).reshape(64, 64, 3)
    features = network.pyramid(torch.from_numpy(image)[None])[0]
    assert features.mean().item() == pytest.approx(1.40194e-05, rel=1e-2)
    assert len(trainer.load_detector(path).detect(image)) == 0
