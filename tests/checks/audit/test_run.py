import json
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from ocr_kit import bent, dense, models, ocr, page, save
from shapes import iou, rect

import mt_labels as mt
from mt_labels.inference.card import Card
from mt_labels.inference.detector import Detector
from mt_labels.inference.ocr import Ocr

LINES = [(16, 14, "Fresh bread, daily"), (16, 74, "Harbour Market"), (16, 134, "Open Sunday")]
BLANK = rect(250, 200, 340, 230)


@cache
def shop():
    return page(LINES, (256, 384))


@pytest.fixture
def clean(tmp_path):
    image, boxes, texts = shop()
    return mt.Sample("shop", boxes, texts, image_path=save(tmp_path / "set/shop.png", image))


def audit(*samples, **options):
    return mt.audit_dataset(samples, ocr=ocr(), workers=1, **options)


def likely(*samples, **options):
    return sorted((f.kind, f.text) for f in audit(*samples, **options).likely)


def changed(sample, row, **values):
    columns = {name: list(getattr(sample, name)) for name in values}
    for name, value in values.items():
        columns[name][row] = value
    return replace(sample, **columns)


def spoiled(clean):
    """Market is dropped, Fresh mistyped, Sunday shifted and Garden invented."""
    sample = changed(clean, 0, texts="Frash")
    sample = changed(sample, 6, polygons=clean.polygons[6] + (25, 14))
    return changed(sample, 4, texts="Garden", polygons=BLANK)


def test_a_clean_photo_has_no_finding_worth_a_look(clean):
    result = audit(clean)
    assert (result.judged, result.unjudged) == (7, 0)
    assert [f for f in result.findings if f.score > 0.2] == []


def test_each_kind_is_found_and_its_suggestion_cures_it(clean):
    sample = spoiled(clean)
    result = audit(sample)
    found = {finding.kind: finding for finding in result.likely}
    assert len(result.likely) == 4
    rows = {"missing-label": None, "wrong-text": 0, "misplaced": 6, "no-text": 4}
    assert {kind: finding.instance for kind, finding in found.items()} == rows
    assert found["wrong-text"].suggestion == {"text": "Fresh"}
    assert found["no-text"].suggestion is None
    missing, moved = found["missing-label"].suggestion, found["misplaced"].suggestion
    assert missing["text"] == "Market"
    assert iou(missing["polygon"], clean.polygons[4]) > 0.7
    assert iou(moved["polygon"], clean.polygons[6]) > 0.7
    cured = changed(sample, 0, texts="Fresh")
    cured = changed(cured, 6, polygons=moved["polygon"])
    assert likely(changed(cured, 4, polygons=missing["polygon"], texts="Market")) == []


@pytest.mark.parametrize(
    ("change", "cause"), [((0, 0, -55, 0), "cuts"), ((-14, -22, 90, 60), "loose")]
)
def test_an_outline_that_cuts_or_is_loose_is_not_a_wrong_text(clean, change, cause):
    box = clean.polygons[6]
    drawn = rect(*np.append(box.min(0), box.max(0)) + change)
    [finding] = audit(changed(clean, 6, polygons=drawn)).likely
    assert (finding.kind, finding.instance) == ("misplaced", 6)
    assert cause in finding.cause
    assert iou(finding.suggestion["polygon"], box) > 0.7


def test_swapped_texts_are_wrong_texts_and_not_shifts(clean):
    swapped = changed(changed(clean, 5, texts="Sunday"), 6, texts="Open")
    assert likely(swapped) == [("wrong-text", "Open"), ("wrong-text", "Sunday")]


def test_capitals_no_punctuation_and_roomy_boxes_are_habits(clean):
    room = np.array([(-6, -9), (6, -9), (6, 9), (-6, 9)])
    texts = [text.upper().strip(",") for text in clean.texts]
    styled = replace(clean, texts=texts, polygons=[box + room for box in clean.polygons])
    assert [f for f in audit(styled).findings if f.score > 0.2] == []
    result = audit(styled.select([0, 1, 2, 3, 5, 6]))
    [finding] = result.likely
    assert finding.suggestion["text"] == "MARKET"
    assert iou(finding.suggestion["polygon"], styled.polygons[4]) > 0.7
    assert any("capitals" in habit for habit in result.habits)


def test_in_a_set_of_lines_a_missing_line_is_one_finding(clean):
    rows = [range(3), range(3, 5), range(5, 7)]
    corners = [np.vstack([clean.polygons[at] for at in row]) for row in rows]
    boxes = [rect(*points.min(0), *points.max(0)) for points in corners]
    lines = mt.Sample("shop", boxes, [text for *_, text in LINES], image_path=clean.image_path)
    assert likely(lines) == []
    result = audit(changed(lines, 0, texts="Fresh broad, daily").select([0, 2]))
    found = {finding.kind: finding.suggestion for finding in result.likely}
    assert len(result.likely) == 2
    assert found["wrong-text"] == {"text": "Fresh bread, daily"}
    assert found["missing-label"]["text"] == "Harbour Market"
    assert iou(found["missing-label"]["polygon"], boxes[1]) > 0.7


def test_small_print_that_is_always_left_out_is_not_missing(tmp_path):
    samples = []
    for name in ("Bakery Market", "Garden Cinema", "Museum Station"):
        large, boxes, texts = page([(12, 10, name)], (160, 352), em=40)
        print_ = [(12, 90, "terms and conditions apply"), (12, 120, "ask inside for details")]
        image = np.minimum(large, page(print_, (160, 352), em=15)[0])
        photo = save(tmp_path / f"{name}.png", image)
        samples.append(mt.Sample(name, boxes, texts, image_path=photo))
    result = audit(samples[0].select([0]), *samples[1:])
    first, *rest = result.findings
    assert first.suggestion["text"] == "Market" and first.score > 0.5
    assert all(finding.score < 0.2 for finding in rest)
    assert any("left unlabelled" in habit for habit in result.habits)


def test_ignored_regions_parts_and_other_scripts_are_not_judged(clean):
    sample = changed(clean, 0, texts="###", ignore=True)
    sample = changed(sample, 1, texts="bread, and butter", attributes={"part": 1})
    sample = changed(sample, 2, texts="ежедневно")
    sample = changed(sample, 3, texts="Garden", polygons=rect(5, 70, 380, 115), ignore=True)
    sample = changed(sample, 4, polygons=BLANK, ignore=True)
    result = audit(sample)
    assert [f for f in result.findings if f.score > 0.2] == []
    assert result.unjudged_by_cause == {"in a script that the recogniser lacks": 1}


def test_labels_without_texts_are_judged_by_their_outlines(clean):
    bare = replace(spoiled(clean), texts=[""] * 7)
    found = audit(bare).findings[:3]
    assert {(f.kind, f.instance) for f in found} == {
        ("missing-label", None),
        ("no-text", 4),
        ("misplaced", 6),
    }
    assert not any("text" in (finding.suggestion or {}) for finding in found)
    assert likely(replace(clean, texts=[""] * 7)) == []


def test_bent_and_upside_down_text_is_read_as_it_runs(tmp_path):
    image, boxes, texts = page([(16, 14, "Harbour Market")], (64, 288))
    arc, move = bent(image, 150)
    outlines = [move(dense(box)) for box in boxes]
    over = [(288, 64) - box for box in boxes]
    samples = [
        mt.Sample("arc", outlines, ["Harbour", "Marked"], image_path=save(tmp_path / "a.png", arc)),
        mt.Sample("over", over, texts, image_path=save(tmp_path / "o.png", image[::-1, ::-1])),
    ]
    assert likely(*samples) == [("wrong-text", "Marked")]


def test_suggestions_are_in_the_frame_of_the_labels(tmp_path):
    image, boxes, texts = shop()
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    PIL.Image.fromarray(np.rot90(image)).save(tmp_path / "phone.png", exif=exif)
    stored = [np.column_stack([box[:, 1], 384 - box[:, 0]]) for box in boxes]
    sample = mt.Sample("phone", stored[:6], texts[:6], image_path=tmp_path / "phone.png")
    [finding] = audit(sample).likely
    assert finding.suggestion["text"] == "Sunday"
    assert iou(finding.suggestion["polygon"], stored[6]) > 0.7


def test_broken_labels_and_photos_are_counted_and_stop_nothing(clean, tmp_path):
    odd = [[(5, 5)], [(np.nan, 0), (9, 0), (9, 9)], rect(900, 900, 950, 920), np.zeros((0, 2))]
    texts = [*clean.texts, "a", "b", "c", "d"]
    broken = mt.Sample("shop", [*clean.polygons, *odd], texts, image_path=clean.image_path)
    (tmp_path / "bad.png").write_text("no picture")
    bad = mt.Sample("bad", [BLANK], ["a"], image_path=tmp_path / "bad.png")
    empty = mt.Sample("empty", [], image_path=save(tmp_path / "e.png", shop()[0][-40:]))
    result = audit(broken, bad, empty, replace(clean, name="resized", size=(100, 100)))
    assert (result.judged, result.unjudged, result.likely) == (7, 12, [])
    assert [problem.photo for problem in result.problems] == ["bad", "resized"]
    assert audit(empty).findings == []
    with pytest.raises(mt.LabelError, match="No photo could be audited"):
        audit(bad)
    with pytest.raises(mt.InputError, match="--images"):
        audit(replace(clean, image_path=None))


def test_your_own_detector_adds_the_words_that_the_pretrained_one_misses(clean):
    class Blind(Ocr):
        def read(self, image, unit="word"):
            return mt.Texts([], [], np.zeros(0), [])

    def network(view):
        return list(clean.polygons), np.ones(7), np.ones(7, int)

    card = Card({"model": "textfusenet", "short_side": 256})
    options = {"ocr": Blind(ocr().files, 1), "workers": 1}
    partial = clean.select(range(6))
    assert mt.audit_dataset(partial, **options).likely == []
    [finding] = mt.audit_dataset(partial, detector=Detector(network, card), **options).likely
    assert finding.suggestion["text"] == "Sunday"


def test_workers_give_the_same_list(tmp_path):
    samples = []
    for index in range(8):
        image, boxes, _ = page([(20, 20, "Market")], (96, 192))
        photo = save(tmp_path / f"{index}.png", image)
        text = "Marked" if index == 5 else "Market"
        samples.append(mt.Sample(str(index), boxes, [text], image_path=photo))
    steps = []
    result = mt.audit_dataset(samples, ocr=ocr(), workers=2, progress=lambda *s: steps.append(s))
    assert result.to_dict() == audit(*samples).to_dict()
    assert [finding.photo for finding in result.likely] == ["5"]
    assert steps[-1] == (8, 8)


def test_the_command_prints_reports_and_feeds_only(cli, clean):
    image, boxes, texts = page([(20, 20, "Market")], (96, 192))
    other = mt.Sample("fine", boxes, texts, image_path=save("set/fine.png", image))
    sample = changed(spoiled(clean), 4, texts="<b>Garden</b>")
    mt.write_dataset([sample, other], "labels", "icdar", copy_photos=True)
    arguments = ("audit", "labels", "--ocr", models(), "--workers", 1)
    done = cli(*arguments, "--html", "audit.html")
    assert done.code == 0
    assert "shop.txt:1 'Frash': the photo says 'Fresh'" in done.out
    report = Path("audit.html").read_text()
    assert report.count("<image ") >= 4
    assert "&lt;b&gt;Garden" in report and "<b>Garden" not in report
    done = cli(*arguments, "--html", "audit.html", "--json")
    findings = done.json["findings"]
    scores = [finding["score"] for finding in findings]
    assert scores == sorted(scores, reverse=True) and scores[0] <= 1 and scores[-1] >= 0
    keys = mt.Finding("", "", "", "").to_dict()
    assert {*findings[0]} == {*keys, "score", "suggestion"}
    Path("audit.json").write_text(json.dumps(done.json))
    assert [s.name for s in mt.read_dataset("labels", only="audit.json")] == ["shop"]
