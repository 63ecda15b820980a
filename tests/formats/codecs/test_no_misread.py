import numpy as np
import pytest
from formats.label_examples import BLUR, WORD, coco, commas, flat, rect

import mt_labels as mt
from mt_labels.frames import reframe

QUAD, SMALL = commas(WORD), commas(BLUR)
HEXAGON = "10,10,50,5,90,10,90,30,50,25,10,30"


@pytest.fixture
def read(tree):
    def read(*lines, **options):
        folder = tree({"a.txt": "\n".join(lines), "a.jpg": (200, 100)})
        return mt.read_dataset(folder, **options)[0]

    return read


def outlines(sample):
    return [polygon.round(6).tolist() for polygon in sample.polygons]


@pytest.mark.parametrize(
    ("lines", "cause", "format", "texts"),
    [
        ([f"1,{QUAD},Tea,item", f"2,{SMALL},4.50,price"], "an index", "pick", ["Tea", "4.50"]),
        ([f"1,{QUAD},Tea", f"1,{SMALL},a,b"], "an index", "indexed", ["Tea", "a,b"]),
        ([f"0,{QUAD}", f"0,{SMALL}"], "an index or a class", "yolo-pixels", ["", ""]),
        (["0 70 25 100 30", "1 40 60 40 20"], "not normalised", "yolo-pixels", ["", ""]),
        (["20,10,100,30,Tea", "20,50,40,20,x"], "a width and a height", "xywh", ["Tea", "x"]),
        ([f"{QUAD},900,0", f"{SMALL},800,0"], "last two numbers", "dota", ["", ""]),
    ],
)
def test_numbers_that_are_no_points_are_refused_until_named(read, lines, cause, format, texts):
    with pytest.raises(mt.LabelError, match=rf"a\.txt:1: .*{cause}") as caught:
        read(*lines, skip_bad=True)
    assert len(caught.value.problems) == 1
    sample = read(*lines, format=format)
    assert (outlines(sample), sample.texts) == ([WORD, BLUR], texts)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("0 0.35 0.25 0.5 0.3 -0.2", "may be an angle"),
        ("20,10,120,40,0.98,0", "six coordinates"),
        ("0.1,0.1,0.6,0.1,0.6,0.4,0.1,0.4,Tea", "shares of the photo's size"),
        ("0 0.35 0.25 0.5 0.3 0.1 0.1 2 0.6 0.1 2 0.6 0.4 2 0.1 0.4 2", "pose rows"),
        ("0 0.35 0.25 0.5 0.3 0.1 0.1 0.6 0.1 0.6 0.4 0.1 0.4", "pose rows"),
    ],
)
def test_other_numbers_are_refused_by_name(read, line, cause):
    with pytest.raises(mt.LabelError, match=cause):
        read(line, line)


def test_sets_of_numbers_as_texts_and_of_polygons_raise_no_doubt(read):
    random = np.random.default_rng(0)
    for _ in range(20):
        corners = random.integers(0, 900, (6, 2))
        shapes = [rect(x, y, x + 60, y + 25) for x, y in corners.tolist()]
        texts = list(map(str, random.integers(2, 999, 6)))
        for form in (shapes, [shape[::2] for shape in shapes]):
            sample = read(*(f"{commas(s)},{t}" for s, t in zip(form, texts, strict=True)))
            assert (outlines(sample), sample.texts) == (shapes, texts)
        points = (np.array(HEXAGON.split(","), float).reshape(6, 2) + corners[0]) / 1000
        sample = read(" ".join(map(str, [0, *points.ravel()])))
        np.testing.assert_allclose(sample.polygons[0], points * (200, 100))


@pytest.mark.parametrize(
    ("usual", "odd", "texts"),
    [
        (f"{QUAD},Latin,Tea", f"{SMALL},Symbols,,", ["Tea", ","]),
        (f"{QUAD},Latin,Tea", f"{SMALL},###", ["Tea", "###"]),
        (f"{QUAD},Tea,", f"{SMALL},,\n{SMALL},x", ["Tea,", "x"]),
        (f'{QUAD},0,"Tea"', f"{SMALL},0,12", ["Tea", "12"]),
        (f"{QUAD},12,50\n{QUAD},Tea", f"{HEXAGON},wide", ["12,50", "wide"]),
        ('20 10 120 40 "Tea"', f'{SMALL},"x"', ["Tea", "x"]),
        ("20,10,120,40,Tea", f"{SMALL},x", ["Tea", "x"]),
    ],
)
def test_one_odd_line_changes_no_other(read, usual, odd, texts):
    sample = read(*[usual] * 4, odd)
    assert (outlines(sample)[0], [sample.texts[0], sample.texts[-1]]) == (WORD, texts)
    assert len(sample.polygons[-1]) >= 4


def test_cvat_mixes_boxes_and_polygons(read):
    sample = read('20 10 120 40 "Tea"', f'{SMALL},"x"', f"{HEXAGON}")
    assert (outlines(sample)[:2], sample.texts) == ([WORD, BLUR], ["Tea", "x", ""])


def test_a_yolo_line_that_lacks_a_number_has_no_score(read):
    with pytest.raises(mt.LabelError, match=r"a\.txt:3: 7 numbers"):
        read(*["0 0.1 0.1 0.6 0.1 0.6 0.4 0.1 0.4"] * 2, "0 0.1 0.1 0.6 0.1 0.6 0.4 0.1")


def test_what_follows_the_coordinates(read, tree):
    assert read(f"{QUAD},0.9", f"{SMALL},0.5").scores.tolist() == [0.9, 0.5]
    last = read(f"{QUAD},a, b,0.9", f"{SMALL},x,0.5")
    assert (last.texts, last.scores.tolist()) == (["a, b", "x"], [0.9, 0.5])
    assert read(f"{QUAD},0.50", f"{QUAD},Tea", f"{QUAD},0.20", f"{QUAD},x").scores is None
    assert set(read(*[f"{QUAD},0"] * 10).classes) == {"0"}
    assert read(f"{QUAD},Gate 1", f"{SMALL},Gate 1").texts == ["Gate 1"] * 2
    bare = tree({"labelTxt/a.txt": "imagesource:camera\n" + f"{QUAD},sign".replace(",", " ")}, "b")
    (sample,) = mt.read_dataset(bare)
    assert (sample.classes, sample.photo_attributes) == (["sign"], {"imagesource": "camera"})


@pytest.mark.parametrize("cells", ["{text},{name}", "{name},{text}"])
def test_a_cell_of_few_names_beside_the_text_is_a_class(read, cells):
    texts, names = ["Tea", "4.50", "a, b", "Sum", "Milk", "Cash"], ["item", "other"] * 3
    rows = (cells.format(text=text, name=name) for text, name in zip(texts, names, strict=True))
    sample = read(*(f"{QUAD},{row}" for row in rows))
    assert (sample.texts, sample.classes) == (texts, names)


def test_coco_text_keeps_its_tilt_and_detectron_its_corners(tree):
    quad = [[20, 30], [80, 10], [85, 25], [25, 45]]
    item = {"image_id": 1, "polygon": flat(quad), "bbox": [20, 10, 65, 35]}
    document = {"imgs": {"1": {"file_name": "a.jpg"}}, "anns": {"5": item}}
    assert outlines(mt.read_dataset(tree({"a.json": document}))[0]) == [quad]
    corners = coco({"bbox": [20, 10, 120, 40], "bbox_mode": 0})
    assert outlines(mt.read_dataset(tree({"a.json": corners}))[0]) == [WORD]


_SHAPE = {"label": "text", "description": "Tea", "difficult": False, "points": WORD}


@pytest.mark.parametrize(
    ("labels", "upright"),
    [
        (coco({"bbox": [20, 10, 100, 30], "attributes": {"occluded": False}}), True),
        (coco({"bbox": [20, 10, 100, 30]}), False),
        ({"version": "2.5.4", "shapes": [_SHAPE], "imageHeight": 100, "imageWidth": 200}, False),
        ({"version": "5.4.1", "shapes": [{"label": "Tea", "points": WORD}]}, True),
    ],
    ids=["cvat", "coco", "x-anylabeling", "labelme"],
)
def test_an_upside_down_photo_is_labelled_as_its_tool_shows_it(tree, tmp_path, labels, upright):
    dataset = mt.read_dataset(tree({"a.json": labels, "a.jpg": (200, 100, 3)}))
    assert dataset[0].upright is upright
    on_screen = upright_bounds(dataset[0])
    for format in ("coco", "labelme"):
        mt.write_dataset(dataset, tmp_path / format, format)
        assert upright_bounds(mt.read_dataset(tmp_path / format)[0]) == on_screen


def upright_bounds(sample):
    points = reframe(sample, True).polygons[0]
    return [*points.min(axis=0), *points.max(axis=0)]


@pytest.mark.parametrize("text", [",a", ",7", ""])
def test_one_outline_in_the_very_corner_is_no_yolo(tmp_path, text):
    shapes = ["0,0.5,1.5,0.5,1.5,1,0,1", "10,10,50,10,50,30,10,30", "10,40,50,40,50,60,10,60"]
    (tmp_path / "gt_a.txt").write_text("".join(f"{shape}{text}\n" for shape in shapes))
    (sample,) = mt.read_dataset(tmp_path)
    assert [polygon[1].tolist() for polygon in sample.polygons] == [[1.5, 0.5], [50, 10], [50, 40]]
