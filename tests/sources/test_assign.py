import pytest
from photos import labelled

import mt_labels as mt


@pytest.mark.parametrize("folder", ["test_hard", "testA", "eval", "dev", "holdout"])
def test_photos_in_no_split_beside_named_ones_are_asked_about(cli, folder):
    labelled("set/train", a=1), labelled(f"set/{folder}/images", a=2)
    asked = cli("build", "set")
    if asked.code:
        assert f"--split-of {folder}=SPLIT" in asked.err
        assert cli("convert", "set", "--to", "coco", "--val-share", 0.5).code == 2
        assert cli("build", "set", "--split-of", f"{folder}=test").code == 0
    assert sorted(mt.open_cache("cache.zarr").splits) == ["test", "train"]


def test_one_word_of_an_ordinary_name_makes_no_split_silently(cli):
    labelled("set/blood_test", a=1), labelled("set/invoices", a=2)
    assert "blood_test as test" in cli("build", "set").err
    assert "splits-unclear" in cli("check", "set", "--json").json["counts"]
    assert cli("build", "set", "--split-of", "blood_test=none").code == 0
    cache = mt.open_cache("cache.zarr")
    assert (cache.splits, len(set(cache.names))) == ([None, None], 2)
    assert cli("build", "set", "--split-of", "blood_test=test", "--split-of", "*=train").code == 0
    assert mt.open_cache("cache.zarr").splits == ["test", "train"]


def test_twin_names_are_trusted(cli):
    labelled("set/menus_train", a=1), labelled("set/menus_test", a=2)
    assert cli("build", "set", "--json").json["splits"] == {"train": 1, "test": 1}


@pytest.mark.parametrize(
    ("option", "message"),
    [("x=test", "no photo"), ("set=hard", "FOLDER=SPLIT"), ("set", "FOLDER=SPLIT")],
)
def test_a_wrong_answer_is_refused(cli, option, message):
    assert message in cli("build", labelled("set", a=1), "--split-of", option).err
