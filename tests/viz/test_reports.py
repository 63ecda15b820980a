import base64
import io
import re
from xml.etree import ElementTree

import numpy as np
import PIL.Image
import pytest
from evaluation.naive import rect

import mt_labels as mt
from mt_labels import Sample
from mt_labels.checks import check_dataset
from mt_labels.viz import reports
from mt_labels.viz.plots import bar_chart, line_chart
from mt_labels.viz.reports import crops
from mt_labels.viz.reports.crops import View, make_crops

WORD = rect(100, 60, 200, 80)


def points(text):
    return np.array([point.split(",") for point in text.split()], float)


@pytest.mark.parametrize("density", [1, 0.5, 2])
def test_a_crop_lies_under_its_outline(density, monkeypatch):
    image = np.zeros((int(100 * density), int(210 * density), 3), np.uint8)
    (x0, y0), (x1, y1) = (WORD[[0, 2]] * density).astype(int)
    image[y0:y1, x0:x1] = 255
    view = View(Sample("a", [], size=(100, 210)), [WORD])
    monkeypatch.setattr(crops, "_load", lambda sample: image)
    crop = make_crops([view])[view]
    piece = np.array(PIL.Image.open(io.BytesIO(base64.b64decode(crop.jpeg))).convert("L"))
    white = np.argwhere(piece > 127)[:, ::-1]
    box = np.array([white.min(0), white.max(0) + 1]) / piece.shape[::-1]
    assert box * crop.photo[2:] + crop.photo[:2] == pytest.approx(
        points(crop.outlines[0][1])[[0, 2]], abs=1
    )


def test_the_check_report_shows_each_finding_and_keeps_text_as_text(tmp_path):
    PIL.Image.new("RGB", (300, 200), "teal").save(tmp_path / "a.png")
    shapes = [WORD[[0, 2, 1, 3]], WORD[:1], WORD[:0], WORD * np.nan, WORD + 9000]
    texts = ["<script>alert(1)</script>", "[bold]", "{{ 7 * 7 }}", "\udcff", "é"]
    sample = Sample('"><img src=x>', shapes, texts, image_path=tmp_path / "a.png")
    result = check_dataset([sample])
    reports.write_check_report(result, tmp_path / "r.html", title="<i>")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert page.count("<article") == page.count("data:image/jpeg") == len(result.findings) == 5
    assert not re.search('<script|<img|<i>|href="http', page)
    assert all(text in page for text in ("&lt;script&gt;", "[bold]", "{{ 7 * 7 }}", "é"))
    assert "round-trip IoU" in page and "text height" in page


def test_a_long_report_is_bounded_and_counts_what_it_leaves_out(tmp_path, monkeypatch):
    monkeypatch.setattr("mt_labels.viz.reports.page.MOST_CROPS", 10)
    monkeypatch.setattr("mt_labels.viz.reports.page.MOST_ROWS", 5)
    found = Sample("a", [WORD + 300 * n for n in range(1, 31)], scores=np.arange(30) / 100)
    result = mt.evaluate([Sample("a", [WORD], label_path="gt.txt", lines=[4])], [found])
    reports.write_evaluation_report(result, tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert page.count("<article") == 10
    assert re.findall(r"score (0\.\d+)", page) == [f"{n / 100:.3f}" for n in range(29, 15, -1)]
    assert "Another 16 are not on this page" in page
    assert "gt.txt:4" in page


def test_a_report_never_replaces_a_label_file(tmp_path):
    (tmp_path / "gt.txt").write_text("mine")
    with pytest.raises(mt.InputError, match="not a report"):
        reports.write_check_report(check_dataset([]), tmp_path / "gt.txt")
    assert (tmp_path / "gt.txt").read_text() == "mine"


@pytest.mark.parametrize("ys", [[], [3], [1, np.nan, 2], [0, 0], [1e-9, 3e-9]])
def test_a_line_chart_is_well_formed_with_each_finite_point(ys):
    svg = ElementTree.fromstring(
        line_chart({"<a>": (range(len(ys)), ys)}, x_label="&", y_label="y")
    )
    drawn = points(svg.find("{*}polyline").get("points"))
    assert len(drawn) == np.isfinite(ys).sum()
    assert ((drawn >= 0) & (drawn <= 640)).all()
    assert "<a>" in svg.itertext()


def test_a_long_line_keeps_its_spike():
    ys = np.zeros(100_000)
    ys[54_321] = 1
    svg = ElementTree.fromstring(line_chart({"y": (range(len(ys)), ys)}, x_label="x", y_label="y"))
    drawn = points(svg.find("{*}polyline").get("points"))
    assert len(drawn) <= 2000
    assert len(set(drawn[:, 1])) == 2


def test_bars_are_as_tall_as_their_values():
    svg = ElementTree.fromstring(bar_chart("abc", {"n": [10, None, 40]}, x_label="x", y_label="n"))
    low, high = (float(bar.get("height")) for bar in svg.findall("{*}rect[@rx]"))
    assert high == pytest.approx(4 * low)
