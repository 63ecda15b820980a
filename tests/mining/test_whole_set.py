import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import mt_labels as mt
from mt_labels.alphabet import categories_of
from mt_labels.mining.whole_set import mine_dataset
from mt_labels.synth import write_scenes


@pytest.fixture
def scenes(cli):
    return write_scenes("scenes", 3, size=200)


@pytest.fixture
def results(scenes):
    """Each true character twice, with wrong categories, and one candidate for each other fault."""
    rows = [
        {"image_id": s.name, "category_id": 2, "score": score, "segmentation": [p.ravel().tolist()]}
        for s in scenes
        for p in s.characters.polygons
        for score in (0.6, 0.3)
    ]
    rows += [rows[0] | {"category_id": 1}, rows[0] | {"score": 0.1}]
    rows += [{"image_id": scenes[0].name, "category_id": 5, "score": 0.9, "bbox": [0, 0, 3, 3]}]
    Path("results.json").write_text(json.dumps(rows))
    return sum(len(sample.characters) for sample in scenes)


MINE = "mine", "scenes", "--candidates", "results.json", "--out", "mined"


def test_hidden_characters_are_found_scored_and_cached_as_mined(cli, scenes, results):
    report = cli(*MINE, "--hide-characters", "--json").json
    assert report["kept"] == report["truth"]["characters"] == results
    faults = {"not a character": 1, "low score": 1, "outside words": 1}
    assert report["rejected"] == {**faults, "duplicate": results}
    assert report["coverage"] == report["count_equals_length"] == 1
    assert [report["truth"][key] for key in ("precision", "recall", "category_accuracy")] == [1] * 3
    written = json.loads(Path("mined/annotations.json").read_text())
    assert [category["id"] for category in written["categories"]] == list(range(1, 64))
    assert cli("build", "mined", "--out", "c.zarr", "--short-side", 200, "--workers", 1).code == 0
    for item, true in zip(mt.open_cache("c.zarr"), scenes, strict=True):
        assert item.characters.mined.all() and set(item.characters.scores) == {0.6}
        assert list(item.characters.texts) == true.characters.texts
        assert list(item.characters.words) == list(true.characters.words)


def test_the_plain_rule_and_single_options(cli, results):
    plain = cli(*MINE, "--hide-characters", "--plain", "--json").json
    assert (plain["truth"]["precision"], plain["truth"]["recall"]) == (0.5, 1)
    assert plain["count_equals_length"] == 0
    single = cli(*MINE, "--hide-characters", "--plain", "--deduplicate", "--json").json
    assert single["truth"]["precision"] == 1 and single["truth"]["category_accuracy"] < 0.2
    assert "recall at IoU 0.5" in cli(*MINE, "--hide-characters").out


def test_true_characters_stay(cli, results):
    assert cli(*MINE, "--json").json["rejected"]["in labelled word"] == 2 * results
    kept = [sample.characters for sample in mt.read_dataset("mined")]
    assert sum(map(len, kept)) == results and not any(c.mined.any() for c in kept)


def test_a_mask_is_measured_by_its_pixels(cli):
    Path("words").mkdir()
    Path("words/gt_a.txt").write_text("0,0,20,0,20,10,0,10,A\n")
    pixels = np.zeros((10, 40), bool)
    pixels[1:9, 2:10] = True
    spotted = pixels.copy()
    spotted[1:9, 30:34] = True  # Its larger piece alone lies wholly in the word.

    def rle(mask):
        edges = np.flatnonzero(np.diff(mask.T.ravel())) + 1
        return {"size": [10, 40], "counts": np.diff([0, *edges, mask.size]).tolist()}

    rows = [{"image_id": "a", "category_id": 12, "segmentation": rle(m)} for m in (pixels, spotted)]
    Path("r.json").write_text(json.dumps(rows))
    report = cli("mine", "words", "--candidates", "r.json", "--out", "m", "--plain", "--json").json
    assert (report["kept"], report["rejected"]) == (1, {"outside words": 1})


def test_a_model_on_a_cache_that_outlived_its_source_and_its_saved_candidates(cli, scenes):
    mt.build_cache(mt.read_dataset("scenes"), "c.zarr", short_side=300, workers=1)
    shutil.rmtree("scenes")
    queue = iter(scenes)

    def propose(image):
        assert image.shape == (200, 200, 3)
        true = next(queue).characters
        polygons = list(true.polygons)
        return polygons, np.full(len(true), 0.7, np.float32), categories_of(true.texts)

    live = mine_dataset("c.zarr", propose, "live", hide_characters=True, save="saved.json")
    assert live.truth["recall"] == 1
    mine_dataset("c.zarr", "saved.json", "again", hide_characters=True)
    assert Path("live/annotations.json").read_text() == Path("again/annotations.json").read_text()
    assert cli("build", "live", "--out", "d.zarr", "--short-side", 200, "--workers", 1).code == 0


def test_a_model_does_not_start_on_a_run_that_would_fail(scenes):
    with pytest.raises(mt.InputError, match="not a list of saved candidates"):
        mine_dataset("scenes", pytest.fail, "mined", save="scenes/annotations.json")
    scenes[2].image_path.unlink()
    with pytest.raises(mt.LabelError, match=scenes[2].name):
        mine_dataset("scenes", pytest.fail, "mined")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((*MINE, "--model", "run"), "only one of"),
        ((*MINE[:5], "scenes"), "another --out"),
        ((*MINE, "--alphabet", "aba"), "once"),
        ((*MINE, "--min-share", 80), "under 1"),
        ((*MINE, "--save-candidates", "s.json"), "with --model"),
        ((*MINE[:3], "scenes/annotations.json", *MINE[4:]), "expected COCO results"),
    ],
)
def test_mistakes_are_named(cli, results, arguments, message):
    result = cli(*arguments)
    assert result.code == 2 and message in result.err and not Path("mined").exists()
