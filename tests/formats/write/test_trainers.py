"""What the formats of trainers and scripts cannot take, and what becomes of it."""

import hashlib
import json

import numpy as np
import pytest
import shapely
import yaml
from formats.label_examples import WORD, commas, paddle, rect
from formats.write import consumers
from hypothesis import assume, given
from hypothesis import strategies as st
from photos import save, scene

import mt_labels as mt
from mt_labels.geometry.clip import clip_to

CURVE = [[20, 10], [70, 6], [120, 10], [120, 40], [70, 36], [20, 40]]
coordinates = st.integers(-600, 2600).map(lambda n: n / 10)
points = st.tuples(coordinates, coordinates)


def test_doctr_leaves_out_photos_with_nothing_to_learn(cli, tree, tmp_path):
    labels = {"a": f"{commas(WORD)},OPEN", "b": f"{commas(WORD)},###", "c": ""}
    files = {f"gt_{name}.txt": text for name, text in labels.items()}
    source = tree(files | {f"{name}.jpg": (200, 100, 6) for name in labels})
    report = cli("convert", source, "--to", "doctr", "--out", "out", "--json").json
    assert report["photos"] == 1
    assert any("left out" in note and note.endswith(": 2") for note in report["notes"])
    (copy,) = (tmp_path / "out/images").iterdir()
    ((name, entry),) = json.loads((tmp_path / "out/labels.json").read_text()).items()
    assert (name, entry["img_dimensions"]) == ("a.jpg", [200, 100])
    assert entry["img_hash"] == hashlib.sha256(copy.read_bytes()).hexdigest()


def test_doctr_has_the_same_classes_in_every_split(tree, tmp_path):
    photo = tree({"a.jpg": (200, 100)}) / "a.jpg"
    pairs = ("train", "price"), ("val", "name")
    samples = [mt.Sample("a", [WORD], split=s, classes=[c], image_path=photo) for s, c in pairs]
    mt.write_dataset(samples, tmp_path / "out", "doctr", copy_photos=True)
    for split, name in pairs:
        (entry,) = json.loads((tmp_path / "out" / split / "labels.json").read_text()).values()
        assert entry["polygons"] == {"price": [], "name": [], name: [WORD]}
    assert len(list(consumers.doctr(tmp_path / "out"))) == 2


@pytest.mark.parametrize("format", ["coco", "mmocr", "paddleocr"])
def test_points_and_lines_become_polygons_of_three_points(tmp_path, format):
    sample = mt.Sample("a", [WORD, [(90, 50), (120, 60)], [(90, 80)]], size=(100, 200))
    notes = mt.write_dataset([sample], tmp_path, format).notes
    assert any(note.startswith("points and lines") and note.endswith(": 2") for note in notes)
    _, line, point = mt.read_dataset(tmp_path)[0].polygons
    assert line.tolist() == [[90, 50], [120, 60], [120, 60]]
    assert point.tolist() == [[90, 80]] * 3
    assert shapely.Polygon(point).area == 0


def test_icdar_quads_run_clockwise(cli, tree, tmp_path):
    source = tree({"Label.txt": paddle("a.jpg", [WORD[i] for i in (0, 3, 2, 1)], "OPEN")})
    said = cli("convert", source, "--to", "icdar", "--decimals", 0, "--out", "out").out
    assert (tmp_path / "out/gt_a.txt").read_text() == f"{commas(WORD)},OPEN\n"
    assert "counter-clockwise" in said and "RRC" not in said


@pytest.mark.parametrize(("shape", "why"), [(CURVE, "only quads"), (np.add(WORD, 0.5), "whole")])
def test_icdar_says_when_the_scripts_would_reject_it(tmp_path, shape, why):
    written = mt.write_dataset([mt.Sample("a", [shape], ["OPEN"])], tmp_path, "icdar")
    assert not written.notes
    assert why in written.advice[0] and "--to rrc" in written.to_dict()["notes"][0]


def test_a_submission_has_a_file_for_each_photo_and_nothing_else(cli, tree, tmp_path):
    lines = f"{commas(CURVE)},0.9,OPEN\n{commas(rect(5, 50, 30, 60))},0.8,###"
    source = tree({"res_img_1.txt": lines, "res_img_2.txt": "", "img_1.jpg": (200, 100, 6)})
    notes = cli("convert", source, "--to", "rrc", "--out", "out", "--json").json["notes"]
    files = {path.name: path.read_text() for path in (tmp_path / "out").glob("[!.]*")}
    assert files == {"res_img_1.txt": "20,6,120,6,120,40,20,40\n", "res_img_2.txt": ""}
    assert all(any(lost in note for note in notes) for lost in ("scores", "ignored", "polygons"))


@given(st.lists(st.lists(points, min_size=1, max_size=7), max_size=6))
def test_any_outline_is_submitted_as_a_clockwise_quad_around_it(tmp_path_factory, shapes):
    out = tmp_path_factory.mktemp("rrc")
    mt.write_dataset([mt.Sample("a", shapes, scores=np.ones(len(shapes)))], out, "rrc")
    for shape, quad in zip(shapes, consumers.rrc_quads(out / "res_a.txt"), strict=True):
        corners = shapely.MultiPoint(shape)
        assert quad.convex_hull.buffer(1.5).covers(corners)
        least = corners.minimum_rotated_rectangle
        assert quad.area <= least.area + least.length + 4
        assert quad.is_valid or quad.area <= quad.length


@given(st.lists(points, min_size=3, max_size=7))
def test_clipping_keeps_what_shapely_keeps(shape):
    # Ordered around their middle, the points make a simple polygon, and often a concave one.
    ring = np.array(shape)
    ring = ring[np.argsort(np.arctan2(*(ring - ring.mean(axis=0)).T))]
    assume((whole := shapely.Polygon(ring)).is_valid)
    clipped = clip_to(ring, (100, 200))
    assert (clipped >= 0).all() and (clipped <= (200, 100)).all()
    nudged = whole.within(shapely.box(-1, -1, 201, 101))
    expected = whole.intersection(shapely.box(0, 0, 200, 100))
    wrong = shapely.make_valid(shapely.Polygon(clipped)).buffer(0).symmetric_difference(expected)
    assert wrong.area <= (whole.length * 1.5 if nudged else 1e-6)


def test_yolo_keeps_classes_and_says_what_it_cannot_hold(tree, tmp_path):
    photo = tree({"a.gif": (200, 100)}) / "a.gif"
    names = ["no", "007", "a: b # c", "价格", "illegible"]
    shapes = [WORD, CURVE, rect(150, 50, 260, 80), [(5, 5)], WORD]
    ignore = [False] * 4 + [True]
    sample = mt.Sample("a", shapes, ["x"] * 5, ignore, image_path=photo, classes=names)
    written = mt.write_dataset([sample], tmp_path / "out", "yolo")
    for lost in ("transcriptions", "ignored regions: 1", "cut there: 1", "left out: 1", "PNG"):
        assert any(lost in note for note in written.notes)
    data = yaml.safe_load((tmp_path / "out/data.yaml").read_text("utf-8"))
    assert data == {"train": "images", "val": None, "names": dict(enumerate(sorted(names[:3])))}
    assert "--val-share" in written.advice[0]
    (read,) = mt.read_dataset(tmp_path / "out")
    assert (read.classes, read.image_path.name) == (names[:3], "a.png")
    for polygon, expected in zip(read.polygons, [WORD, CURVE, rect(150, 50, 200, 80)], strict=True):
        np.testing.assert_allclose(polygon, expected, atol=1e-4)


def test_yolo_boxes_stay_boxes_with_their_numbers(cli, tree, tmp_path):
    source = tree({f"labels/{n}.txt": "2 0.35 0.25 0.5 0.3" for n in range(12)})
    for n in range(12):
        save(scene(n), source / f"images/{n}.jpg")
    assert cli("convert", source, "--to", "yolo", "--out", "out", "--val-share", 0.5).code == 0
    data = yaml.safe_load((tmp_path / "out/data.yaml").read_text())
    photos = [list((tmp_path / "out" / data[split]).iterdir()) for split in ("train", "val")]
    assert all(photos) and sum(map(len, photos)) == 12
    for photo in photos[0] + photos[1]:
        line = (photo.parent.parent / f"labels/{photo.stem}.txt").read_text()
        assert list(map(float, line.split())) == [2, 0.35, 0.25, 0.5, 0.3]


@pytest.mark.parametrize("format", ["yolo", "ppocrlabel"])
def test_a_jpeg_under_an_odd_suffix_is_only_renamed(tmp_path, format):
    save(scene(0), photo := tmp_path / "a.jfif", format="JPEG")
    written = mt.write_dataset([mt.Sample("a", [WORD], image_path=photo)], tmp_path / "out", format)
    assert (tmp_path / "out/images/a.jpg").read_bytes() == photo.read_bytes()
    assert not written.notes


def test_yolo_asks_for_a_photo_whose_size_it_needs(tmp_path):
    with pytest.raises(mt.InputError, match="--images"):
        mt.write_dataset([mt.Sample("a", [WORD])], tmp_path / "out", "yolo")
