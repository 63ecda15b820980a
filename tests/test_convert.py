"""Nothing that a label says is lost on the way through, or else a note counts it."""

import json
from pathlib import Path

import numpy as np
import pytest
import shapely
from photos import LINE, box, coco, labelled, save, scene

import mt_labels as mt


def converted(source, out, format, through_cache):
    if through_cache:
        mt.build_cache(source, source := out.with_name("c.zarr"), classes="all", workers=1)
    assert not mt.write_dataset(source, out, format).notes


def load(path):
    return json.loads(Path(path).read_text("utf-8"))


def rounded(value):
    return json.loads(json.dumps(value), parse_float=lambda text: round(float(text), 3))


both_ways = pytest.mark.parametrize("through_cache", [False, True])


@both_ways
def test_coco_to_coco(tmp_path, through_cache):
    source = coco(
        tmp_path / "set",
        {4: "sign", 9: "plate", 2: "unused"},
        {"category_id": 9, "attributes": {"text": "AB 12", "occluded": False}, "language": "de"},
        {"category_id": 4, "bbox": [5, 90, 50, 20], "segmentation": [], "utf8_string": "OPEN"},
        {"category_id": 4, "bbox": [70, 90, 50, 20], "attributes": {"rotation": 20, "id": "x"}},
        {"category_id": 4, "segmentation": {"size": [200, 400], "counts": [150, 20, 180, 20]}},
        {"category_id": 9, "segmentation": [box(x, 150).ravel().tolist() for x in (10, 300)]},
    )
    converted(source, tmp_path / "out", "coco", through_cache)
    old, new = load(source / "coco.json"), load(tmp_path / "out/annotations.json")
    assert (new["categories"], new["images"][0]["id"]) == (old["categories"], 3)
    for before, after in zip(old["annotations"], new["annotations"], strict=True):
        assert {key: after.get(key) for key in before} == before


@both_ways
def test_label_studio_to_label_studio(tmp_path, through_cache):
    def result(key, name, kind, **value):
        size = {"original_width": 120, "original_height": 80, "image_rotation": 0}
        return {
            "id": key,
            "from_name": name,
            "to_name": "page",
            "type": kind,
            "value": value,
            **size,
        }

    turned = {"x": 10, "y": 10, "width": 40, "height": 20, "rotation": 15}
    oval = {"x": 70, "y": 70, "radiusX": 20, "radiusY": 10, "rotation": 0}
    results = [
        result("r1", "box", "rectanglelabels", **turned, rectanglelabels=["Handwriting"]),
        result("r1", "words", "textarea", **turned, text=["Hello"]),
        result("r1", "script", "choices", **turned, choices=["Latin"]),
        result("r2", "oval", "ellipse", **oval),
        {"from_id": "r1", "to_id": "r2", "type": "relation"},
    ]
    task = {"id": 41, "data": {"scan": "a.jpg", "batch": 7}, "annotations": [{"result": results}]}
    save(scene(0), tmp_path / "set/a.jpg")
    (tmp_path / "set/export.json").write_text(json.dumps([task]))
    converted(tmp_path / "set", tmp_path / "out", "label-studio", through_cache)
    [new] = rounded(load(tmp_path / "out/tasks.json"))
    assert (new["id"], new["data"]["batch"], "scan" in new["data"]) == (41, 7, True)
    assert new["annotations"][0]["result"] == results


@both_ways
def test_labelme_to_labelme(tmp_path, through_cache):
    corners, common = [[10, 10], [60, 30]], {"group_id": None, "description": "", "flags": {}}
    shapes = [
        common | {"label": "EXIT", "points": corners, "shape_type": "rectangle", "group_id": 2},
        common | {"label": "4", "points": corners, "shape_type": "circle", "flags": {"bold": True}},
        common | {"label": "GO", "points": box(5, 50).tolist(), "shape_type": "polygon"},
    ]
    for shape in shapes:
        shape["description"] = "check this one"
    save(scene(0), tmp_path / "set/a.jpg")
    (tmp_path / "set/a.json").write_text(json.dumps({"shapes": shapes, "flags": {"night": True}}))
    assert mt.read_dataset(tmp_path / "set")[0].texts == ["EXIT", "4", "GO"]
    converted(tmp_path / "set", tmp_path / "out", "labelme", through_cache)
    new = load(tmp_path / "out/a.json")
    assert (new["shapes"], new["flags"]) == (shapes, {"night": True})


@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("textfusenet/train_labels_example.json", "coco"),
        ("mmocr-0x-coco-labelme/instances_test.json", "coco"),
        ("label-studio/label_studio_full_all.json", "label-studio"),
        ("label-studio/label_studio_min_all.json", "label-studio"),
        ("labelme-shapes", "labelme"),
        ("mmocr-0x-coco-labelme/labelme", "labelme"),
    ],
)
def test_real_exports_keep_classes_attributes_ids_and_shapes(data, tmp_path, name, format):
    def said(dataset):
        attributes = (
            [{k: v for k, v in a.items() if k != "saved_as"} for a in s.attributes] for s in dataset
        )
        ids = (s.characters and s.characters.ids.tolist() for s in dataset)
        return (
            [(s.classes, s.texts, s.image_id, s.photo_attributes.get("id")) for s in dataset],
            list(attributes),
            list(ids),
        )

    old = mt.read_dataset(data / "exports" / name)
    mt.write_dataset(old, tmp_path, format)
    new = mt.read_dataset(tmp_path)
    if "min" in name:  # JSON-MIN has no region ids to keep.
        [attributes.pop("id") for attributes in new[0].attributes]
    assert said(new) == said(old)
    assert not mt.diff_datasets(old, new).changes


@pytest.mark.parametrize("format", ["coco", "mmocr", "paddleocr", "labelme", "label-studio"])
def test_the_label_model_survives_each_format_that_can_hold_it(tmp_path, format):
    sample = mt.Sample(
        "a",
        [box(0), box(50), box(100)],
        ["A", "", "###"],
        [False, False, True],
        size=(80, 200),
        classes=["price", "<b> & co", "price"],
        attributes=[{"id": "k1", "language": "en", "difficult": True}, {"tags": [1, 2]}, {}],
        model_labelled=[True, False, False],
    )
    assert not any("cannot hold" in note for note in mt.write_dataset([sample], tmp_path, format))
    [new] = mt.read_dataset(tmp_path)
    assert (new.classes, new.texts[:2], new.ignore.tolist()) == (
        sample.classes,
        ["A", ""],
        [0, 0, 1],
    )
    assert new.model_labelled.tolist() == [True, False, False]
    for before, after in zip(sample.attributes, new.attributes, strict=True):
        assert {key: after.get(key) for key in before} == before


def test_what_a_format_cannot_hold_is_counted(tmp_path):
    more = {"classes": ["price", "text"], "attributes": [{"id": 1}, {}], "model_labelled": [1, 1]}
    notes = mt.write_dataset([mt.Sample("a", [box(0), box(50)], **more)], tmp_path, "icdar").notes
    assert [note.split(": ")[1][:1] for note in notes] == ["1", "1", "2"]


@pytest.mark.parametrize("as_mask", [False, True])
def test_the_space_between_far_parts_is_not_text(tmp_path, as_mask):
    from pycocotools import mask

    parts = [box(10, width=60), box(74, width=30), box(300)]
    segmentation = [part.ravel().tolist() for part in parts]
    if as_mask:
        segmentation = mask.encode(np.asfortranarray(mt.fill_polygons(parts, (200, 400))))
        segmentation["counts"] = segmentation["counts"].decode()
    row = {"category_id": 1, "segmentation": segmentation, "text": "SALE"}
    data = mt.read_dataset(coco(tmp_path, {1: "text"}, row))
    [sample] = data
    assert [shapely.Polygon(p).bounds for p in sample.polygons] == [
        (10, 10, 104, 26),
        (300, 10, 340, 26),
    ]
    assert sample.texts == ["SALE", ""] and "far parts" in data.notes[0]


@pytest.mark.parametrize("with_photo", [True, False])
def test_a_number_in_a_file_named_like_a_result_is_a_text(tmp_path, with_photo):
    (tmp_path / "det_1.txt").write_text(f"{LINE},04512\n")
    if with_photo:
        save(scene(0), tmp_path / "det_1.jpg")
        (tmp_path / "det_1.txt").write_text(f"{LINE},04512\n{LINE},1\n")
    [sample] = mt.read_dataset(tmp_path)
    assert (sample.texts[0], sample.scores, sample.model_labelled.any()) == ("04512", None, False)


def test_a_number_taken_as_a_score_is_noted(tmp_path):
    (tmp_path / "res_1.txt").write_text(f"{LINE},0.5\n")
    data = mt.read_dataset(tmp_path)
    assert data[0].model_labelled.all() and "as a score" in data.notes[0]


@pytest.mark.parametrize("format", ["icdar", "labelme"])
@pytest.mark.parametrize("copy_photos", [True, False])
def test_awkward_names_read_back_and_pair(tmp_path, format, copy_photos):
    names = ["a.jpg", "a.png", "shot 12:30.jpg"]
    lines = []
    for row, name in enumerate(names):
        save(scene(row), tmp_path / "set" / name)
        lines.append(
            f"{name}\t{json.dumps([{'transcription': name, 'points': box(30 * row).tolist()}])}\n"
        )
    (tmp_path / "set/Label.txt").write_text("".join(lines))
    mt.write_dataset(tmp_path / "set", tmp_path / "out", format, copy_photos=copy_photos)
    images = None if copy_photos or format == "labelme" else tmp_path / "set"
    read = mt.read_dataset(tmp_path / "out", images=images)
    assert [s.image_path.read_bytes() for s in read] == [
        (tmp_path / "set" / s.texts[0]).read_bytes() for s in read
    ]
    assert mt.evaluate(tmp_path / "set", tmp_path / "out").f_measure == 1
    assert not mt.diff_datasets(tmp_path / "set", tmp_path / "out").changes


def test_fewer_photos_leave_fewer_files(cli):
    labelled("set", a=1, b=2)
    assert cli("convert", "set", "--to", "icdar", "--out", "out").code == 0
    Path("set/gt_b.txt").unlink()
    assert cli("convert", "set", "--to", "icdar", "--out", "out").code == 0
    assert sorted(path.name for path in Path("out").rglob("[!.]*.*")) == ["a.jpg", "gt_a.txt"]


@pytest.mark.parametrize("out", ["converted", "deep/er/out", "all.json"])
def test_an_output_inside_its_source_is_not_read_back(cli, out):
    labelled(".", **{f"p{n}": n for n in range(10)})
    for _ in range(2):
        assert cli("convert", ".", "--to", "coco", "--val-share", 0.3, "--out", out).code == 0
    data = mt.read_dataset(".")
    assert (len(data), data.format, data.unlabelled) == (10, "icdar", [])
    assert "our own output" in data.notes[-1]
