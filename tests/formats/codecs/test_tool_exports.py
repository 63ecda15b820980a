import json

import numpy as np
import PIL.Image
import pytest
import scipy.io
import shapely
from formats.label_examples import WORD, coco, flat, paddle, rect, studio_region, studio_task
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pycocotools import mask as reference
from shapely.affinity import rotate

import mt_labels as mt
from mt_labels.alphabet import categories_of, letter_of
from mt_labels.formats.coco import read_results
from mt_labels.formats.coco.rle import decode_coco
from mt_labels.frames import reframe


def cvat(shape):
    return (
        f'<annotations><image name="a.jpg" width="200" height="100">{shape}</image></annotations>'
    )


def rle(mask):
    encoded = reference.encode(np.asfortranarray(mask, np.uint8))
    return {"size": encoded["size"], "counts": encoded["counts"].decode()}


@pytest.mark.parametrize(
    ("name", "content", "pivot"),
    [
        (
            "a.json",
            [
                studio_task(
                    "a.jpg",
                    studio_region("r", "rectangle", x=10, y=10, width=50, height=30, rotation=30),
                )
            ],
            (20, 10),
        ),
        ("a.xml", cvat('<box xtl="20" ytl="10" xbr="120" ybr="40" rotation="30"/>'), (70, 25)),
        (
            "a.json",
            coco({"bbox": [20, 10, 100, 30], "segmentation": [], "attributes": {"rotation": 30}}),
            (70, 25),
        ),
        ("a.json", coco({"bbox": [70, 25, 100, 30, -30]}), (70, 25)),
    ],
    ids=["label-studio", "cvat", "cvat coco", "detectron2"],
)
def test_each_tool_turns_about_its_own_pivot(tree, name, content, pivot):
    expected = rotate(shapely.Polygon(WORD), 30, pivot).exterior.coords[:4]
    np.testing.assert_allclose(mt.read_dataset(tree({name: content}))[0].polygons[0], expected)


def test_benchmarks_label_the_stored_pixels(tree):
    (sample,) = mt.read_dataset(tree({"a.jpg": (40, 20, 6), "gt_a.txt": "25,2,38,2,38,10,25,10,w"}))
    assert (sample.size, sample.upright) == ((20, 40), False)


@pytest.mark.parametrize(
    "labels",
    [
        {"Label.txt": paddle("a.jpg", rect(2, 25, 18, 35))},
        {"a.json": {"shapes": [{"label": "w", "points": rect(2, 25, 18, 35)}]}},
        {
            "t.json": [
                studio_task("a.jpg", {"value": {"x": 10, "y": 62.5, "width": 80, "height": 25}})
            ]
        },
        {
            "c.json": coco({"bbox": [2, 25, 16, 10]})
            | {"images": [{"id": 7, "file_name": "a.jpg", "width": 20, "height": 40}]}
        },
    ],
    ids=["ppocrlabel", "labelme", "label-studio", "coco with the turned size"],
)
def test_tools_label_the_upright_picture(tree, labels):
    (sample,) = mt.read_dataset(tree({"a.jpg": (40, 20, 6), **labels}))
    assert (sample.size, sample.upright) == ((40, 20), True)
    np.testing.assert_allclose(sample.polygons[0], rect(2, 25, 18, 35))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_reframing_follows_the_pixels(tmp_path, orientation):
    picture, exif = PIL.Image.new("L", (40, 24)), PIL.Image.Exif()
    picture.paste(255, (24, 0, 32, 8))
    exif[0x0112] = orientation
    picture.save(tmp_path / "a.jpg", exif=exif)
    stored = mt.Sample("a", [np.array(rect(24, 0, 32, 8), float)], image_path=tmp_path / "a.jpg")
    upright = reframe(stored, True)
    ys, xs = np.nonzero(mt.read_image(tmp_path / "a.jpg", upright=True)[..., 0] > 128)
    assert shapely.Polygon(upright.polygons[0]).bounds == (
        min(xs),
        min(ys),
        max(xs) + 1,
        max(ys) + 1,
    )
    assert reframe(upright, False).polygons[0].tolist() == rect(24, 0, 32, 8)


@given(arrays(bool, st.tuples(st.integers(1, 70), st.integers(1, 70))))
def test_masks_decode_as_pycocotools_encodes(mask):
    patch, whole = decode_coco(rle(mask)), np.zeros_like(mask)
    height, width = patch.pixels.shape
    whole[patch.y : patch.y + height, patch.x : patch.x + width] = patch.pixels
    assert (whole == mask).all()


def test_masks_curves_and_parts_become_outlines(tree):
    mask = np.zeros((100, 200), bool)
    mask[10:40, 20:120] = True
    curves = [20, 10, 50, 10, 90, 10, 120, 10, 120, 40, 90, 40, 50, 40, 20, 40]
    labels = coco(
        {"segmentation": rle(mask)},
        {"bezier_pts": curves, "rec": [40, 73, 95, 96, 96]},
        {"segmentation": [flat(rect(20, 10, 50, 40)), flat(rect(60, 10, 120, 40))]},
    )
    runs = '<mask rle="0, 3000" left="20" top="10" width="100" height="30"/>'
    (sample,) = mt.read_dataset(tree({"a.json": labels}))
    for polygon in [
        *sample.polygons,
        *mt.read_dataset(tree({"a.xml": cvat(runs)}, "b"))[0].polygons,
    ]:
        assert shapely.Polygon(polygon).symmetric_difference(shapely.Polygon(WORD)).area < 1e-6
    assert sample.texts == ["", "Hi\ufffd", ""]


def test_points_and_lines_stay_and_enclose_nothing(tree):
    shapes = '<polyline points="0,0;50,0;50,50"/><points points="5,5"/><tag label="t"/>'
    (sample,) = mt.read_dataset(tree({"a.xml": cvat(shapes)}))
    assert not mt.make_targets(sample.polygons, (100, 200)).text_mask.any()
    assert len(sample.polygons) == 2


def test_json_instances_know_their_lines(tree):
    folder = tree({"a.json": coco({"bbox": [1, 2, 3, 4]}, {"bbox": [1, 2, 3]}, {"area": 1})})
    lines = (folder / "a.json").read_text().split("\n")
    problems = mt.read_dataset(folder, skip_bad=True).problems
    assert [p.line for p in problems] == [i for i, s in enumerate(lines, 1) if "image_id" in s][1:]


def test_annotations_without_an_image_are_reported(tree):
    with pytest.raises(mt.LabelError, match="image_id 8, which no image has"):
        mt.read_dataset(tree({"a.json": coco({"bbox": [1, 2, 3, 4], "image_id": 8})}))


def test_label_studio_skipped_empty_and_repeated_annotations(tree):
    region = studio_region("r", "rectangle", x=10, y=10, width=50, height=30)
    annotations = {
        "a": [],
        "b": [{"result": [region], "was_cancelled": True}],
        "c": [{"result": []}],
        "d": [{"result": [region], "updated_at": "2025"}, {"result": [], "updated_at": "2024"}],
    }
    tasks = [
        {"annotations": a, "data": {"image": f"{name}.png"}} for name, a in annotations.items()
    ]
    dataset = mt.read_dataset(tree({"t.json": tasks} | {f"{n}.png": (200, 100) for n in "abcd"}))
    assert [(s.name, len(s.polygons)) for s in dataset] == [("c", 0), ("d", 1)]
    assert len(dataset.unlabelled) == 2


def test_json_min_never_guesses_whose_text_it_is(tree):
    boxes = [{"x": x, "y": 1, "width": 5, "height": 5, "original_width": 9} for x in (1, 20)]
    with pytest.raises(mt.LabelError, match="export as JSON"):
        mt.read_dataset(tree({"t.json": [{"ocr": "a.jpg", "bbox": boxes, "transcription": "###"}]}))


def test_yolo_needs_a_size(tree):
    folder = tree({"a.txt": "0 0.35 0.25 0.5 0.3 0.9"})
    with pytest.raises(mt.LabelError, match="--images"):
        mt.read_dataset(folder)
    (found,) = mt.read_dataset(folder, detections=True, truth=[mt.Sample("a", [], size=(100, 200))])
    np.testing.assert_allclose(found.polygons[0], WORD)
    assert found.scores.tolist() == [0.9]


def test_results_find_their_photos_by_id(tree):
    truth = mt.read_dataset(tree({"a.json": coco()}))
    mask = np.zeros((100, 200), bool)
    mask[3:5, 7:10] = True
    results = [
        {"image_id": 7, "category_id": 1, "bbox": [20, 10, 100, 30], "score": 0.9},
        {"image_id": 7, "category_id": 25, "segmentation": rle(mask), "score": 0.5},
    ]
    path = tree({"results.json": results}, "run") / "results.json"
    (found,) = read_results(path, truth)
    assert (found.scores.tolist(), found.categories.tolist()) == ([0.9, 0.5], [1, 25])
    assert (found.masks[0], found.masks[1].x, found.masks[1].pixels.shape) == (None, 7, (2, 3))
    (sample,) = mt.read_dataset(path, detections=True, truth=truth)
    assert (sample.name, sample.polygons[0].tolist()) == ("a", WORD)
    assert len(read_results(path, [mt.Sample("b", []), mt.Sample("007", [])])[1].polygons) == 2
    path.write_text("[]")
    assert len(mt.read_dataset(path, detections=True, truth=truth)) == 0
    path.write_text(json.dumps([results[0] | {"image_id": 8}]))
    with pytest.raises(mt.LabelError, match="image_id 8 fits no photo"):
        read_results(path, truth)


def test_categories():
    assert categories_of("Né-7").tolist() == [25, 0, 0, 9]
    assert [letter_of(c) for c in (1, 2, 12, 38, 63, 64)] == ["", "0", "A", "a", "z", ""]


@pytest.mark.parametrize("compressed", [False, True])
def test_synthtext_single_words_and_collapsed_characters(tree, compressed):
    letters = [rect(20, 10, 50, 40), rect(60, 10, 60, 10), rect(90, 10, 120, 40)]
    fields = {
        "charBB": np.array(letters, float).T,
        "wordBB": np.array(WORD, np.float32).T,
        "imnames": np.array(["8/a.jpg"]),
        "txt": np.array(["abc  "]),
    }
    cells = {key: np.empty((1, 2), object) for key in fields}
    for key, value in fields.items():
        cells[key][0, 0] = cells[key][0, 1] = value
    cells["imnames"][0, 1], cells["txt"][0, 1] = np.array(["8/b.jpg"]), np.array(["two\nwords"])
    folder = tree({"8/a.jpg": (200, 100)})
    scipy.io.savemat(folder / "gt.mat", cells, do_compression=compressed)
    dataset = mt.read_dataset(folder, skip_bad=True)
    (sample,) = dataset
    assert ([p.tolist() for p in sample.polygons], sample.texts, sample.size) == (
        [WORD],
        ["abc"],
        (100, 200),
    )
    assert sample.characters.ignore.tolist() == [False, True, False]
    assert (sample.characters.texts[2], sample.characters.polygons[2].tolist()) == ("c", letters[2])
    assert [(p.photo, p.line) for p in dataset.problems] == [("b", 2)]
    (folder / "gt.mat").write_bytes((folder / "gt.mat").read_bytes()[:-40])
    with pytest.raises(mt.LabelError, match="damaged"):
        mt.read_dataset(folder)
