import shutil

import pytest
from photos import labelled

import mt_labels as mt


def test_namesakes_are_told_apart_and_a_repeat_counts_once(cli):
    labelled("one", a=1, b=2), labelled("two", a=3, c=4)
    shutil.copytree("one", "copy")
    data = mt.read_dataset(["one", "two", "copy", "one"])
    assert [s.name for s in data] == ["a", "b", "source2/a", "c"]
    assert cli("build", "one", "two", "--short-side", 64).code == 0
    assert mt.open_cache("cache.zarr").names == ["a", "b", "two/a", "c"]


def test_other_labels_for_one_photo_are_never_chosen_silently(tmp_path):
    one, two = (labelled(tmp_path / name, a=1) for name in ("one", "two"))
    (two / "gt_a.txt").write_text("10,10,70,10,70,30,10,30,other")
    with pytest.raises(mt.InputError, match="give them with --update"):
        mt.read_dataset([one, two])


def test_a_split_needs_to_be_in_only_one_source(tmp_path):
    sources = [labelled(tmp_path / "train", a=1), labelled(tmp_path / "test", a=2)]
    assert [s.full_name for s in mt.read_dataset(sources, split="test")] == ["test/a"]
