import json
from pathlib import Path

import pytest
from photos import LINE, labelled, save, scene

import mt_labels as mt


@pytest.mark.parametrize("command", [["build"], ["convert", "--to", "coco"]])
def test_copies_stay_on_one_side_of_a_split_that_we_make(cli, command):
    Path("set").mkdir()
    for seed in range(20):
        photo, small = scene(seed), scene(seed).resize((90, 60))
        twin = {f"twin{seed}.jpg": photo, f"small{seed}.png": small}
        twin |= {f"p{seed}_jpg.rf.{n}f.jpg": scene(100 + 2 * seed + n) for n in range(2)}
        for name, picture in {f"p{seed}.jpg": photo, **twin}.items():
            save(picture, f"set/{name}")
            word = f"{'rf' if '.rf.' in name else 'p'}{seed}"
            Path("set", name).with_suffix(".txt").write_text(f"{LINE},{word}")
    arguments = ["--short-side", 64] if command == ["build"] else []
    assert cli(*command, "set", "--out", "out", "--val-share", 0.2, *arguments).code == 0
    sides = {
        split: {s.texts[0] for s in mt.read_dataset("out", split=split)}
        for split in ("train", "val")
    }
    assert not sides["train"] & sides["val"]
    assert 4 <= len(sides["val"]) <= 16 and len(mt.read_dataset("out")) == 100


@pytest.mark.parametrize("format", ["coco", "icdar"])
def test_a_second_split_replaces_the_first(cli, format):
    for folder in "xy":
        labelled(f"set/{folder}", **{f"p{n}": n + 50 * (folder == "x") for n in range(8)})
    for options in ([], ["--val-share", 0.3], ["--val-share", 0.3, "--seed", 1]):
        result = cli("convert", "set", "--to", format, "--out", "out", "--json", *options)
        counts = mt.read_dataset("out").to_dict()
        assert (counts["splits"], counts["unlabelled"]) == (json.loads(result.out)["splits"], [])
        assert len(list(Path("out").rglob("*.jpg"))) == 16
