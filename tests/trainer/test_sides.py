import shutil
from pathlib import Path

import pytest
from photos import labelled, save, scene

import mt_labels as mt
from mt_labels import trainer
from mt_labels.trainer.sides import choose_sides


def built(source, out, **options):
    mt.build_cache(source, out, **{"short_side": 64, "workers": 1, **options})
    return mt.open_cache(out)


def names(photos):
    return {cache.names[row] for cache, row in photos}


def test_a_copy_of_a_test_photo_is_left_out_and_said_to_be(cli, caplog):
    labelled("set/train", a=1, b=2, c=3), labelled("set/test", x=1, y=9), labelled("set/val", v=5)
    save(scene(2).resize((90, 60)), "set/test/y.jpg")
    cache = built("set", "c")
    sides = choose_sides([cache], 0.08)
    assert (names(sides.train), names(sides.val), len(cache)) == ({"c"}, {"v"}, 6)
    assert "2 training photos left out" in sides.notes[0]
    for source in ("c", cache, mt.open_cache("c", "train")):
        assert names(trainer.TextDataset(source).photos) == {"c"}
    assert "left out as copies" in caplog.text
    assert names(trainer.TextDataset("c", split="valid").photos) == {"v"}
    assert names(trainer.TextDataset(mt.open_cache("c", "test")).photos) == {"x", "y"}


def test_two_caches_of_one_set_share_no_photo_between_sides(cli):
    labelled("set", **{f"p{n}": n for n in range(30)})
    caches = [built("set", "x", val_share=0.2), built("set", "y", short_side=48)]
    sides = choose_sides(caches, 0.2)
    assert names(sides.val) >= set(mt.open_cache("x", "val").names)
    assert not names(sides.train) & names(sides.val)


def test_photos_held_out_by_the_trainer_take_their_copies_along(cli):
    labelled("set", **{f"{side}{n}": n for n in range(20) for side in "pq"})
    sides = choose_sides([built("set", "c")], 0.2)
    train, val = ({name[1:] for name in names(photos)} for photos in (sides.train, sides.val))
    assert val and not train & val and len(train | val) == 20


def test_a_version_1_cache_has_sides_too(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "cache/version-1.zip", tmp_path)
    assert names(trainer.TextDataset(tmp_path).photos) == {"p0", "p1"}
    with pytest.raises(mt.InputError, match="no split 'val'"):
        trainer.TextDataset(tmp_path, split="val")
