from dataclasses import replace

import numpy as np
import pytest
import shapely
import torch
from tiny import tiny

import mt_labels as mt
from mt_labels import trainer
from mt_labels.trainer.textfusenet import fusion


def boxes(*rows):
    return torch.tensor(rows, dtype=torch.float32)


def batch_of(network, cache):
    dataset = network.dataset([(mt.open_cache(cache), i) for i in range(2)])
    return trainer.collate([dataset[0, 0], dataset[1, 0]])


def test_equation_1_is_strict_and_measured_on_the_character():
    words = boxes((0, 0, 100, 20), (90, 0, 200, 20))
    characters = boxes((10, 0, 20, 20), (92, 0, 102, 20), (91, 0, 101, 20), (0, 30, 10, 40))
    expected = [[True, False, True, False], [False, True, True, False]]
    assert fusion.characters_of(words, characters).tolist() == expected


def test_soft_nms_lowers_overlaps_within_a_category():
    found = boxes((0, 0, 10, 8), (0, 0, 10, 10), (0, 0, 10, 10), (8, 0, 18, 10))
    scores = torch.tensor([0.8, 0.9, 0.7, 0.6])
    after = fusion.soft_nms(found, scores, torch.tensor([1, 1, 2, 1]), 0.05)
    assert after.tolist() == pytest.approx([0.8 * 0.2, 0.9, 0.7, 0.6])


def test_gradients_flow_through_each_fusion_path():
    torch.manual_seed(0)
    local, scene = (torch.randn(2, 8, 7, 7, requires_grad=True) for _ in range(2))
    logits, _ = fusion.BoxHead(8, 64)(local, scene)
    assert all(g.abs().sum() > 0 for g in torch.autograd.grad(logits.sum(), [local, scene]))
    inputs = [torch.randn(rows, 8, 14, 14, requires_grad=True) for rows in (2, 2, 3)]
    members = torch.tensor([[True, True, False], [False, False, True]])
    local, scene, characters = torch.autograd.grad(
        fusion.MaskHead(8)(*inputs, members)[0].sum(), inputs
    )
    for gradient, expected in ((local, [1, 0]), (scene, [1, 0]), (characters, [1, 1, 0])):
        assert gradient.flatten(1).any(dim=1).tolist() == expected


def test_each_loss_reaches_its_parts(cache):
    torch.manual_seed(0)
    network = trainer.TextFuseNet(tiny("textfusenet", crop=None))
    losses = network.losses(batch_of(network, cache))
    parts = {
        "backbone": network.pyramid.backbone,
        "global": network.semantic.merge,
        "characters": network.mask_head.fuse_characters,
    }

    def reached(loss):
        weights = [next(part.parameters()) for part in parts.values()]
        gradients = torch.autograd.grad(loss, weights, retain_graph=True, allow_unused=True)
        return [name for name, g in zip(parts, gradients, strict=True) if g is not None and g.any()]

    assert reached(losses["rpn"]) == ["backbone"]
    assert reached(losses["semantic"]) == reached(losses["box"]) == ["backbone", "global"]
    assert reached(losses["mask"]) == list(parts)
    total = losses["rpn"] + 0.2 * losses["semantic"] + losses["box"] + losses["mask"]
    torch.testing.assert_close(losses["total"], total)


def test_regions_tell_ignored_and_unfinished_words(cache, scenes, tmp_path):
    network = trainer.TextFuseNet(tiny("textfusenet", crop=None))
    labels = mt.read_dataset(scenes)
    full = batch_of(network, cache)["regions"][0]
    assert len(full.boxes) == len(labels[0].polygons) + len(labels[0].characters)
    assert len(full.ignored) == len(full.unfinished) == 0
    bare = [replace(s, characters=None, ignore=np.arange(len(s.polygons)) == 0) for s in labels]
    mt.build_cache(mt.Dataset(bare, "test"), tmp_path / "c", short_side=192, workers=1)
    regions = batch_of(network, tmp_path / "c")["regions"][0]
    np.testing.assert_array_equal(regions.ignored, full.boxes[:1])
    np.testing.assert_array_equal(regions.unfinished, regions.boxes)


def test_it_learns_a_scene_and_mines_its_characters(cli, scenes, tmp_path):
    [scene] = mt.read_dataset(scenes)[:1]
    mt.build_cache(mt.Dataset([scene], "test"), "c", short_side=192, workers=1)
    config = tiny("textfusenet", crop=None, jitter=0.0, batch=1, steps=200, learning_rate=5e-3)
    trainer.train("c", "run", config, device="cpu")
    found = trainer.predict(trainer.load_detector("run"), [scene.image_path])
    assert all(shapely.Polygon(polygon).is_valid for polygon in found[0].polygons)
    assert mt.evaluate([scene], found).recall > 0.5
    result = cli("mine", "c", "--model", "run", "--hide-characters", "--out", "mined")
    assert result.code == 0
    [mined] = mt.read_dataset("mined")
    assert mined.characters.mined.all()
    assert len(mined.characters) > len(scene.characters) / 2
