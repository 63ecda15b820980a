import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from photos import box, labelled

import mt_labels as mt
from mt_labels.matching import KINDS


def page(count):
    words = [box(50 * (n % 5), 30 * (n // 5)) for n in range(count)]
    return mt.Sample("a", words, [f"w{n}" for n in range(count)], classes=["p"] * count)


@given(st.lists(st.sampled_from([None, *KINDS]), min_size=1, max_size=12), st.randoms())
def test_diff_lists_exactly_the_edits_in_any_order(edits, random):
    whole = page(len(edits))
    new = replace(
        whole,
        polygons=[
            p + (3 if e == "moved" else 1e-3) for p, e in zip(whole.polygons, edits, strict=True)
        ],
        texts=["new" if e == "text" else t for t, e in zip(whole.texts, edits, strict=True)],
        classes=["q" if e == "class" else "p" for e in edits],
        ignore=[e == "ignore" for e in edits],
    )
    rows = [row for row, edit in enumerate(edits) if edit != "removed"]
    random.shuffle(rows)
    old = whole.select([edit != "added" for edit in edits])
    changes = mt.diff_datasets(old, new.select(rows)).changes
    places = [np.min((c.before or c.after)["polygon"], axis=0).round() for c in changes]
    found = {int(x // 50 + y // 30 * 5): c.kind for (x, y), c in zip(places, changes, strict=True)}
    assert len(found) == len(changes)
    assert found == {row: edit for row, edit in enumerate(edits) if edit}


def test_another_start_or_winding_is_no_change_and_a_slip_keeps_its_text():
    old = mt.Sample("a", [box(0), box(0, 30), [(5, 5)]], ["one", "two", ""])
    new = replace(old, polygons=[np.roll(box(0), 1, 0)[::-1], box(0, 60), [(5, 5)]])
    assert [c.describe() for c in mt.diff_datasets(old, new).changes] == ["moved: 'two'"]


@pytest.mark.parametrize(
    "format", ["coco", "icdar", "label-studio", "labelme", "mmocr", "paddleocr"]
)
def test_a_conversion_is_no_change(tmp_path, format):
    source = labelled(tmp_path / "set", a=1)
    (source / "gt_a.txt").write_text("1.5,2,70,3,70,30,1,30,A\n5,40,60,40,60,60,5,60,###\n")
    mt.write_dataset(source, tmp_path / "out", format, copy_photos=True)
    assert mt.diff_datasets(source, tmp_path / "out").changes == []


def test_whole_photos_the_terminal_the_page_and_only(cli):
    labelled("old", a=1, b=2, c=3)
    labelled("new", a=1, b=2, d=4)
    Path("new/gt_b.txt").write_text("10,10,70,10,70,30,10,30,<script>[bold]")
    result = cli("diff", "old", "new", "--html", "d.html")
    assert "'B' to '<script>[bold]'" in result.out and "3 changes on 3 photos" in result.out
    html = Path("d.html").read_text("utf-8")
    assert html.count("data:image/jpeg") == 3 and "<script" not in html
    Path("d.json").write_text(cli("diff", "old", "new", "--json").out)
    report = json.loads(Path("d.json").read_text())
    assert [(c["photo"], c["kind"]) for c in report["changes"]] == [
        ("b", "text"),
        ("c", "removed"),
        ("d", "added"),
    ]
    assert [s.name for s in mt.read_dataset("new", only="d.json")] == ["b", "d"]
    assert mt.diff_datasets("old", "new", only=["a", "b"]).counts["text"] == 1


def test_the_loop_through_label_studio_on_receipts(cli, data):
    source = data / "sroie"
    Path("check.json").write_text(cli("check", source, "--json").out)
    flagged = {
        finding["photo"] for finding in json.loads(Path("check.json").read_text())["findings"]
    }
    cli("convert", source, "--only", "check.json", "--to", "label-studio", "--out", "fix")
    tasks = json.loads(Path("fix/tasks.json").read_text())
    assert 0 < len(tasks) == len(flagged) < 40
    results = tasks[0]["annotations"][0]["result"]
    results[2]["value"]["text"] = ["EDITED"]
    del results[3:6]
    Path("export.json").write_text(json.dumps(tasks))
    assert cli("build", source, "--update", "export.json", "--short-side", 128).code == 0
    changes = cli("diff", source, "cache.zarr", "--json").json["changes"]
    assert [(c["photo"], c["kind"]) for c in changes] == [
        (min(flagged), "text"),
        (min(flagged), "removed"),
    ]
