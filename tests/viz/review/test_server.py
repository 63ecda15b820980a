"""The server as its page sees it."""

import io
import json
import socket
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
from photos import box, save, scene
from review_kit import WORDS, Tab, finding, findings_file, place

import mt_labels as mt
from mt_labels.viz.review import open_review


@pytest.fixture
def tab(source, out):
    with open_review(source, out) as review:
        yield Tab(review.address)


def pixels(data):
    return np.asarray(PIL.Image.open(io.BytesIO(data)))


def test_only_the_page_with_the_key_is_answered(tab, out):
    assert tab.parts.hostname == "127.0.0.1"
    for path in ("/", "/about", "/photos/0/picture", "/static/main.js", f"/{'0' * 32}/about"):
        assert tab.ask(path)[0] == 403
    assert tab.ask("about", Host=f"elsewhere.example:{tab.parts.port}")[0] == 403
    assert tab.ask("about", Host=f"localhost:{tab.parts.port}")[0] == 200
    for origin in ("http://elsewhere.example", "http://127.0.0.1:1", "null", None):
        assert tab.ask("photos/0", {"labels": {"0": None}}, Origin=origin)[0] == 403
    for path in ("static/../app.py", "static/..%2Fapp.py", "photos/3/picture", "photos/-1"):
        assert tab.ask(path)[0] == 404
    assert tab.get("about")["seen"] == 0


@pytest.mark.parametrize(
    "body",
    [
        {},
        {"labels": {"0": {"text": 5}}},
        {"labels": {"0": {"score": 1}}},
        {"labels": {"00": {}}},
        {"labels": {"0": {"polygon": []}}},
        {"labels": {"0": {"polygon": [[1, 2, 3]]}}},
        {"labels": {"0": {"polygon": [[float("nan"), 2]]}}},
        {"labels": {"0": {"text": "half"}, "99": {"text": "done"}}},
        {"labels": {}, "finding": 0, "verdict": "kept"},
    ],
)
def test_a_bad_edit_is_refused_whole(tab, body):
    status, answer = tab.ask("photos/0", body)
    assert status in (400, 409) and answer["error"]
    assert tab.get("about")["seen"] == 0


def test_a_tab_cannot_overwrite_or_undo_over_what_it_has_not_seen(tab, out):
    other, path = Tab(tab.parts.geturl(), "other"), f"photos/{tab.row('train/a')}"
    first = tab.edit("train/a", {"0": {"text": "FIRST"}})
    assert other.ask(path, {"labels": {"0": None}})[0] == 409
    other.edit("train/a", {"1": {"text": "ELSE"}})
    other.seen = other.get(path)["seen"]
    other.edit("train/a", {"0": {"text": "SECOND"}})
    assert tab.ask("revert", {"step": first, "undo": True})[0] == 409
    assert mt.read_dataset(out)["a"].texts[:2] == ["SECOND", "ELSE"]


def test_filters(tab):
    def listed(**wanted):
        cases = tab.get("cases", **wanted)["cases"]
        return [case["labels"][0]["text"] if case["labels"] else case["name"] for case in cases]

    tab.edit("train/a", {"0": None, "3": {"class_name": "sign"}, "4": {"ignore": True}})
    assert listed(split="train") == ["train/a", "train/bare"]
    assert listed(name="B", split="test") == ["test/b"]
    assert listed(text="ed") == ["CL0SED", "SHIFTED"]
    assert listed(class_name="sign") == ["GHOST"]
    assert listed(state="ignored") == ["BLUR"]
    assert listed(state="edited") == ["GHOST", "BLUR"]


def test_pictures_are_in_the_labels_frame_and_targets_are_the_builds(tmp_path, out):
    photo = save(scene(3, (300, 200)), tmp_path / "a.jpg", orientation=6)
    sample = mt.Sample("a", [box(20, 30, 120, 40)], image_path=photo, upright=True)
    data = mt.Dataset([sample, mt.Sample("lost", [box(5)])], settings={"short_side": 200})
    with open_review(data, out) as review:
        tab, upright = Tab(review.address), mt.read_image(photo, upright=True).astype(int)
        assert np.abs(pixels(tab.get("photos/0/picture")) - upright).mean() < 3
        crop = pixels(tab.get("photos/0/picture", window="10,220,90,260"))
        assert np.abs(crop - upright[220:260, 10:90]).mean() < 3
        shown = {n: tab.get("photos/0/overlay", name=n) for n in tab.get("about")["overlays"]}
        assert "no photo found" in tab.ask("photos/1/picture")[1]["error"]
    expected = mt.make_targets(sample.polygons, (300, 200)).center_mask
    assert np.array_equal(pixels(shown["Center mask"])[..., 3] > 0, expected)
    assert [name for name, png in shown.items() if not pixels(png)[..., 3].any()] == [
        "Kept out of the loss"
    ]


def test_checks_findings_have_fixes_that_satisfy_check(source, out):
    sample = mt.read_dataset(source)["a"]
    faulty = [place(0)[[0, 2, 1, 3]], place(1), place(1), box(350, 200, 90, 30), place(4)[:1]]
    data = [mt.Sample("a", faulty, image_path=sample.image_path)]
    with open_review(data, out, findings=mt.check_dataset(data)) as review:
        tab = Tab(review.address)
        fixable = [case for case in tab.open_findings() if case["fix"]]
        kinds = {case["finding"]["kind"] for case in fixable}
        assert kinds == {"crossed", "duplicate", "outside", "degenerate"}
        for case in fixable:
            tab.judge(case, "accepted")
    assert mt.check_dataset(out).findings == []
    assert len(mt.read_dataset(out)[0].polygons) == 3


def test_evals_mistakes_have_fixes_that_satisfy_eval(source, out, tmp_path):
    polygons = [box(10, 10), box(56, 10), box(10, 60, 130), box(10, 120)]
    truth = replace(mt.read_dataset(source)["a"].select([0, 1, 2, 3]), polygons=polygons)
    truth = replace(truth, texts=["NO", "WAY", "ONE TWO THREE", "OFF"])
    pieces = [box(x, 60) for x in (100, 10, 55)]
    found = [mt.Sample("a", [box(10, 10, 86), *pieces, box(300, 200)], split="train")]
    (tmp_path / "eval.json").write_text(json.dumps(mt.evaluate([truth], found).to_dict()))
    with open_review([truth], out, findings=tmp_path / "eval.json") as review:
        tab = Tab(review.address)
        cases = {case["finding"]["kind"]: case for case in tab.open_findings()}
        missed = cases.pop("miss")
        assert missed["fix"] is None and missed["labels"][0]["text"] == "OFF"
        for case in cases.values():
            tab.judge(case, "accepted")
        tab.edit("train/a", {"3": None})
        assert review.findings_left == 0
    assert mt.evaluate(out, found).f_measure == 1
    assert mt.read_dataset(out)[0].texts == ["NO WAY", "ONE", "", "TWO", "THREE"]


def test_verdicts_hold_when_the_corrected_set_is_audited_again(source, out, tmp_path):
    kept, wrong = finding("no-text", 3), finding("wrong-text", 1, text="CLOSED")
    with open_review(source, out, findings=findings_file(tmp_path / "1.json", kept)) as review:
        tab = Tab(review.address)
        tab.judge(tab.open_findings()[0], "kept")
        tab.edit("train/a", {"0": None})
    shifted = [kept | {"instance": 2}, wrong | {"instance": 0}]
    stray = [wrong | {"text": "NEVER"}, wrong | {"photo": "gone"}]
    again = findings_file(tmp_path / "2.json", *shifted, *stray)
    with open_review(source, out, findings=again) as review:
        tab = Tab(review.address)
        [case] = tab.open_findings()
        tab.judge(case, "accepted")
        assert sum("1 finding left out" in note for note in review.notes) == 2
    assert mt.read_dataset(out)["a"].texts == ["CLOSED", *WORDS[2:]]


def test_mistakes_in_the_command_leave_no_folder(source, out, tmp_path, cli):
    (tmp_path / "other.json").write_text('{"changes": []}')
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for option, message in (
            (("--findings", "other.json"), "not the --json of check, audit or eval"),
            (("--findings", "absent.json"), "no such file"),
            (("--port", taken.getsockname()[1]), "is not free"),
        ):
            result = cli("review", source, "--out", out, "--no-browser", *option)
            assert result.code == 2 and message in result.err
    assert not out.exists()
