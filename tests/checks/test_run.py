import shutil

import numpy as np
import PIL.Image
import pytest
import shapely
from evaluation.naive import rect
from hypothesis import given
from hypothesis import strategies as st
from skimage import data as pictures

import mt_labels as mt
from mt_labels import Sample
from mt_labels.checks import check_dataset
from mt_labels.geometry.ragged import to_shapely
from mt_labels.io.images import rescale
from mt_labels.outcome import count_outcomes

WORD = rect(10, 10, 110, 30)
LINE = "10,10,110,10,110,30,10,30"
CROSSED = np.array([[10, 10], [110, 30], [110, 10], [10, 30]], float)


def check(*polygons, size=(200, 200), short_side=200, stride=1, **labels):
    sample = Sample("a", polygons, size=size, **labels)
    return check_dataset([sample], short_side=short_side, stride=stride)


def kinds(result):
    return [(f.severity, f.kind, f.instance) for f in result.findings if f.kind != "no-photos"]


def folder(path, **labels):
    path.mkdir(parents=True)
    for name, text in labels.items():
        noise = np.random.default_rng(list(f"{path.name}{name}".encode())).integers(
            255, size=(6, 8)
        )
        PIL.Image.fromarray(noise.astype(np.uint8)).resize((320, 240)).save(path / f"{name}.jpg")
        (path / f"gt_{name}.txt").write_text(text, encoding="utf-8")
    return path


@pytest.mark.parametrize(
    ("polygons", "expected", "action"),
    [
        ([CROSSED], ("warning", "crossed", 0), "repairs it"),
        ([WORD[:2]], ("error", "degenerate", 0), "fewer than 3 points"),
        ([WORD * [1, 0]], ("error", "degenerate", 0), "encloses no area"),
        ([WORD * np.nan], ("error", "degenerate", 0), "not finite"),
        ([WORD * 1e9], ("error", "degenerate", 0), "beyond"),
        ([WORD, WORD], ("error", "duplicate", 1), ""),
        ([WORD, WORD + np.array([60, 6])], ("warning", "overlap", 1), "uses it"),
        ([WORD + 500], ("error", "outside", 0), "ignores it"),
        ([WORD - np.array([15, 0])], ("note", "outside", 0), "uses it"),
        ([rect(5.1, 5.1, 40.2, 5.7)], ("error", "sliver", 0), "too thin"),
        ([rect(-0.5, 5.1, 40.2, 5.7)], ("error", "sliver", 0), "ignores it"),
    ],
)
def test_each_fault_is_found_with_what_build_does(polygons, expected, action):
    result = check(*polygons)
    [finding] = [f for f in result.findings if (f.severity, f.kind, f.instance) == expected]
    assert action in finding.action
    assert result.passed() == (expected[0] != "error")
    assert not [kind for kind in kinds(result) if kind[0] == "error" and kind != expected]


def test_clean_labels_have_no_findings():
    result = check(WORD, WORD + 50, WORD + 62, ignore=[False, False, True])
    assert kinds(result) == []
    assert (result.best_f_measure, result.fixes) == (1, [])
    assert result.heights == pytest.approx([20, 20])


def test_a_label_inside_an_ignored_region_cannot_be_scored():
    result = check(WORD, rect(0, 0, 150, 90), ignore=[False, True])
    assert (kinds(result), result.best_f_measure) == ([("warning", "overlap", 1)], 0)
    assert "would not count" in result.findings[0].cause


def test_a_degenerate_label_that_is_ignored_anyway_is_no_error():
    assert kinds(check(WORD[:1], ignore=[True])) == [("warning", "degenerate", 0)]


def test_small_text_in_a_large_photo_gets_a_size_that_works():
    words = [rect(100, y, 400, y + 24) for y in (100, 203, 307)]
    result = check(*words, size=(3000, 4000), short_side=None)
    assert all("24 px high shrinks to 5 px" in f.cause for f in result.findings[:3])
    [fix] = result.fixes
    assert 1000 <= fix.short_side <= 1500
    assert f"--short-side {fix.short_side} works" in " ".join(result.verdict())
    assert kinds(check(*words, size=(3000, 4000), short_side=fix.short_side)) == []


def test_the_best_f_measure_counts_what_vanishes_at_a_stride():
    words = [rect(10, 10, 90, 16), rect(40, 40, 160, 80)]
    result = check(*words, stride=4)
    assert kinds(result) == [("warning", "vanishes", 0)]
    assert result.best_f_measure == pytest.approx(2 / 3)
    assert [fix.stride for fix in result.fixes] == [4, 1]
    for fix in result.fixes:
        again = check(*words, short_side=fix.short_side, stride=fix.stride)
        assert (again.best_f_measure, again.trial.harmed) == (fix.best_f_measure, 0)


def test_close_lines_merge_at_a_coarse_stride():
    lines = [rect(8, 8, 108, 20), rect(8, 20, 108, 32)]
    result = check(*lines, stride=8)
    [merge] = [finding for finding in result.findings if finding.kind == "merges"]
    assert "ignores it" in merge.action
    assert result.best_f_measure < 1
    assert [fix.best_f_measure for fix in result.fixes] == [1, 1]


def test_labels_that_come_back_as_one_merge(monkeypatch):
    # Targets keep center masks apart wherever they can, so the joined mask is put in by hand.
    joined = mt.Detections([rect(10, 10, 110, 52)], np.ones(1))
    monkeypatch.setattr("mt_labels.checks.round_trip.reconstruct", lambda *_: joined)
    result = check(WORD, WORD + np.array([0, 22]), size=None, texts=["top", "low"])
    assert kinds(result) == [("warning", "merges", 0), ("warning", "merges", 1)]
    assert "joined to instance 1 ('low')" in result.findings[0].cause
    assert result.best_f_measure == 0


@given(st.integers(0, 10**6), st.sampled_from([1, 3, 4]))
def test_the_round_trip_is_that_of_the_whole_canvas(seed, stride):
    rng = np.random.default_rng(seed)
    words = [
        rect(0, 0, *rng.uniform([20, 2], [150, 50])) @ [[1, rng.uniform(-0.3, 0.3)], [0, 1]] + at
        for at in rng.uniform(-40, 340, (3, 2))
    ]
    result = check(*words, size=(301, 350), short_side=200, stride=stride)
    scaled = rescale(words, (301, 350), (200, 233))
    targets = mt.make_targets(scaled, (200, 233), stride=stride)
    labels = to_shapely(scaled)[:, None]
    back = to_shapely(mt.reconstruct(targets.center_mask, stride=stride).polygons)
    ious = shapely.area(labels & back) / shapely.area(labels | back)
    assert result.outcomes == count_outcomes(targets.outcomes)
    assert result.ious == pytest.approx(ious.max(axis=1, initial=0), abs=0.02)


def test_a_split_center_mask_is_reported():
    xs, ys = (
        [0, 40, 40, 60, 60, 160, 160, 60, 60, 40, 40, 0],
        [0, 0, 17, 17, 0, 0, 40, 40, 23, 23, 40, 40],
    )
    assert kinds(check(np.c_[xs, ys] + 5.0)) == [("warning", "splits", 0)]


def test_labels_of_unknown_size_are_tried_at_their_own_scale():
    result = check(WORD - 500, WORD + 2000, size=None)
    assert (kinds(result), result.best_f_measure, result.unsized) == ([], 1, 1)
    assert "--images" in " ".join(result.verdict())


def test_sets_with_nothing_to_learn():
    assert check().best_f_measure is None
    assert check_dataset([]).to_dict()["findings"] == []


def test_exit_codes_and_places(cli, tmp_path):
    labels = folder(tmp_path / "set", a=f"{LINE},one", b=f"{LINE},two")
    assert cli("check", labels, "--strict").code == 0
    (labels / "gt_b.txt").write_text(f"{LINE},two\n\n10,50,110,70,110,50,10,70,[bold]x")
    done = cli("check", labels)
    assert done.code == 0
    assert "gt_b.txt:3 '[bold]x'" in done.out
    assert cli("check", labels, "--strict").code == 1
    (labels / "gt_a.txt").write_text(f"{LINE},one\nten,ten,oops")
    done = cli("check", labels, "--json")
    assert (done.code, done.json["passed"]) == (1, False)
    places = [(f["kind"], f["file"][-8:], f["line"], f["instance"]) for f in done.json["findings"]]
    assert places == [("unreadable", "gt_a.txt", 2, None), ("crossed", "gt_b.txt", 3, 1)]
    assert cli("check", labels, "--mu", 1.2).code == 2


def test_it_foretells_what_build_does(tmp_path):
    labels = folder(tmp_path / "set", **dict.fromkeys("abcd", f"{LINE},one"))
    (labels / "b.jpg").unlink()
    (labels / "c.jpg").write_bytes((labels / "c.jpg").read_bytes()[:900])
    shapes = [CROSSED, WORD[:1], WORD + 900, rect(5.1, 50.1, 40.2, 50.3), WORD + 100, WORD + 100]
    samples = [
        *mt.read_dataset(labels),
        Sample("e", shapes, image_path=labels / "a.jpg"),
        Sample("f", [WORD], image_path=labels / "d.jpg", size=(100, 100)),
    ]
    result = check_dataset(samples, short_side=120)
    stops = {f.photo: f.kind for f in result.findings if f.action.startswith("stops")}
    assert stops == {"b": "missing-photo", "c": "broken-photo", "f": "size-mismatch"}
    built = mt.build_cache(samples, tmp_path / "c.zarr", short_side=120, skip_bad=True, workers=1)
    assert {problem.photo for problem in built.skipped} == set(stops)
    sound = [sample for sample in samples if sample.name not in stops]
    assert check_dataset(sound, short_side=120).outcomes == built.outcomes


def test_the_same_photo_in_two_splits_is_found_by_content(tmp_path):
    train = folder(tmp_path / "set/train", **dict.fromkeys("abcd", f"{LINE},one"))
    test = folder(tmp_path / "set/test", **dict.fromkeys("axyz", f"{LINE},one"))
    shutil.copy(train / "b.jpg", test / "x.jpg")
    photo = PIL.Image.fromarray(pictures.astronaut())
    photo.save(train / "c.jpg", quality=95)
    photo.resize((301, 301)).save(test / "y.jpg", quality=60)
    photo.paste("white", (200, 200, 260, 210))
    photo.save(test / "z.jpg")
    result = check_dataset(tmp_path / "set")
    leaks = [{s.name for s in f.samples} for f in result.findings if f.kind == "leak"]
    assert leaks == [{"b", "x"}, {"c", "y"}]
    assert not result.passed()


def test_total_text(data):
    result = check_dataset(data / "labels/total-text-txt.zip")
    crossed = {f.photo for f in result.findings if f.kind == "crossed"}
    assert crossed == {"img858", "img1204", "img557"}
    assert sum("it has 1 point)" in f.cause for f in result.findings) == 11


def test_labels_a_pixel_thick_are_faulty_and_no_size_is_advised():
    lines = [rect(20, y, 300, y + 1) for y in (50, 90.3, 130.6)]
    result = check_dataset([Sample("a", lines, size=(416, 416))])
    assert [(f.kind, f.severity) for f in result.findings if f.instance is not None] == [
        ("sliver", "error")
    ] * 3
    assert not result.fixes


@pytest.mark.parametrize("work", [check_dataset, lambda samples: mt.evaluate(samples, samples)])
def test_a_heap_of_overlapping_labels_is_refused_by_name(work):
    heap = [rect(0, 0, 100, 30) + shift for shift in np.linspace(0, 20, 10_000)]
    with pytest.raises(mt.InputError, match=r"heap: over the limit of 4,000,000 pairs"):
        work([Sample("heap", heap, size=(64, 128))])
