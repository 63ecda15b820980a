import pytest
from photos import coco

import mt_labels as mt

NAMES = {1: "text", 2: "face", 5: "barcode", 7: "illegible"}


@pytest.fixture
def mixed(tmp_path):
    rows = [{"category_id": key} for key in NAMES]
    return coco(tmp_path / "set", NAMES, rows[0] | {"text": "OPEN"}, *rows[1:])


def test_build_check_and_eval_ask_about_classes_without_transcriptions(cli, mixed):
    for result in (cli("build", mixed), cli("eval", mixed, mixed)):
        assert result.code == 2
        assert "face, barcode" in result.err and "--classes text" in result.err
    assert "classes" in cli("check", mixed, "--json").json["counts"]


def test_classes_that_are_not_chosen_are_background_and_illegible_is_ignored(cli, mixed):
    assert cli("build", mixed, "--classes", "Text").code == 0
    [photo] = mt.open_cache("cache.zarr")
    assert (photo.classes, photo.ignore.tolist()) == (["text", "illegible"], [False, True])
    face = photo.targets.valid_mask[50, 280], photo.targets.text_mask[50, 280]
    assert face == (1, 0) and photo.targets.valid_mask[50, 660] == 0


def test_all_is_an_answer_that_a_cache_remembers(cli, mixed):
    assert cli("build", mixed, "--classes", "all", "--json").json["outcomes"]["used"] == {
        "as labelled": 3
    }
    assert cli("build", "cache.zarr", "--out", "again.zarr").code == 0
    assert cli("eval", "cache.zarr", mixed, "--json").json["f_measure"] == 1


@pytest.mark.parametrize(
    "rows",
    [
        [{"category_id": 2}, {"category_id": 7}],
        [{"category_id": 2, "text": "A"}, {"category_id": 2}, {"category_id": 5, "text": "B"}],
    ],
    ids=["one class", "all transcribed"],
)
def test_clear_sets_are_not_asked_about(cli, tmp_path, rows):
    assert cli("build", coco(tmp_path / "set", NAMES, *rows)).code == 0


def test_an_unknown_class_is_refused(mixed):
    with pytest.raises(mt.InputError, match=r"no class 'txet'; it has text, face"):
        mt.read_dataset(mixed, classes="txet,face")
