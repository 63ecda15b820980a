import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from shapes import rect
from tiny import tiny

import mt_labels as mt
from mt_labels import trainer
from mt_labels.augmentation import Augmentation
from mt_labels.trainer import data as module
from mt_labels.trainer.pixel_weights import pixel_weights
from mt_labels.trainer.sides import choose_sides


def test_without_geometry_the_cached_targets_are_used(cache, monkeypatch):
    monkeypatch.delattr(module, "make_targets")
    item = trainer.TextDataset(cache, Augmentation(crop=None))[1]
    np.testing.assert_array_equal(item["center_mask"], mt.open_cache(cache)[1].center_mask)
    assert item["image"].dtype == np.uint8


def test_augmented_targets_come_from_the_moved_polygons(cache):
    augmentation = Augmentation(crop=128)
    item = trainer.TextDataset(cache, augmentation)[2, 7]
    photo = mt.open_cache(cache)[2]
    image, polygons = mt.augment(
        photo.image, photo.polygons, np.random.default_rng(7), augmentation
    )
    np.testing.assert_array_equal(item["image"], image)
    np.testing.assert_array_equal(item["gap_mask"], mt.make_targets(polygons, (128, 128)).gap_mask)


def test_epochs_differ_and_cover_every_photo(cache):
    dataset = trainer.TextDataset(cache, Augmentation(crop=64))
    assert (dataset[0]["image"] != dataset[0]["image"]).any()
    whole = list(module.batch_keys(10, 4, 0, range(5)))
    keys = [key for batch in whole for key in batch]
    assert sorted(i for i, _ in keys[:10]) == sorted(i for i, _ in keys[10:]) == list(range(10))
    assert len({seed for _, seed in keys}) == 20
    assert list(module.batch_keys(10, 4, 0, range(3, 5), 1, 2)) == [b[1::2] for b in whole[3:]]


def test_collate_pads_with_invalid_pixels(cache):
    small, large = (trainer.TextDataset(cache, short_side=side)[0] for side in (96, 150))
    batch = trainer.collate([small, large])
    assert batch["image"].shape == (2, 150, 150, 3)
    assert not batch["valid_mask"][0, 96:].any()
    assert batch["photo"].bincount().tolist() == [len(small["pmd"]), len(large["pmd"])]


def test_the_test_split_is_never_used(scenes, tmp_path):
    labels = mt.read_dataset(scenes)
    splits = ("train", "train", "test", "train")
    samples = [replace(s, split=split) for s, split in zip(labels, splits, strict=True)]
    mt.build_cache(mt.Dataset(samples, "test"), tmp_path / "c", short_side=64, workers=1)
    cache = mt.open_cache(tmp_path / "c")
    sides = choose_sides([cache], 0.01)
    train, val = ([i for _, i in photos] for photos in (sides.train, sides.val))
    assert len(val) == 1
    assert [cache.splits[i] for i in train + val] == ["train"] * 3
    assert len(trainer.TextDataset(cache)) == 3
    with pytest.raises(mt.InputError, match="only test photos"):
        choose_sides([mt.open_cache(tmp_path / "c", "test")], 0.1)


@pytest.mark.parametrize("stride", [1, 2])
def test_pixel_weights_favour_small_words_and_the_spaces_between(stride):
    words = [rect(0, 0, 50, 20), rect(60, 0, 110, 20), rect(0, 100, 200, 180)]
    targets = mt.make_targets(words, (200, 300), stride=stride)
    weights = pixel_weights(words, targets, balance=0.5, separation=4)
    small, space, large, far = ((10, 25), (10, 55), (140, 100), (10, 250))
    found = [weights[y // stride, x // stride] for y, x in (small, space, large, far)]
    assert found == [2, 10, 0.5, 1]


def test_losses_follow_the_equations():
    logits = torch.tensor([[[50.0, 50.0, -50.0, 50.0]]])
    batch = {
        "center_mask": torch.tensor([[[1, 0, 0, 0]]]),
        "gap_mask": torch.tensor([[[0, 0, 1, 1]]]),
        "valid_mask": torch.tensor([[[1, 1, 1, 0]]]),
        "pmd": torch.tensor([4.0, 1.0]),
        "rays": torch.full((2, 8), 3.0),
    }
    outputs = {"center": logits, "gap": logits, "pmd": torch.tensor([2.0, 8.0]).log()}
    losses = trainer.mt_losses(outputs | {"rays": torch.zeros(2, 8)}, batch)
    expected = {"center": 1 - 3 / 4, "gap": 0, "pmd": math.log(4), "rays": math.log(3)}
    expected["total"] = 0.25 + 0.25 * math.log(12)
    assert {name: loss.item() for name, loss in losses.items()} == pytest.approx(expected)


@pytest.mark.parametrize("model", ["mt", "textfusenet"])
@pytest.mark.parametrize("stride", [1, 4])
def test_a_batch_with_no_text_gives_a_finite_loss(model, stride, scenes, tmp_path):
    empty = [mt.Sample(s.name, [], image_path=s.image_path) for s in mt.read_dataset(scenes)[:2]]
    mt.build_cache(
        mt.Dataset(empty, "test"), tmp_path / "c", short_side=70, stride=stride, workers=1
    )
    network = (trainer.MTNet if model == "mt" else trainer.TextFuseNet)(tiny(model, crop=None))
    dataset = network.dataset([(mt.open_cache(tmp_path / "c"), i) for i in range(2)])
    total = network.losses(trainer.collate([dataset[0], dataset[1]]))["total"]
    total.backward()
    assert total.isfinite()
    # Several processes can only train together if each gives every weight a gradient.
    assert all(p.grad is not None and p.grad.isfinite().all() for p in network.parameters())
