import csv
import io
import json
import math

import numpy as np
import pytest
import shapely
from formats.label_examples import BLUR, WORD, commas, flat, rect, via, voc_box, voc_object
from shapely.affinity import rotate, scale

import mt_labels as mt

PHOTO = (200, 100)


def outlines(sample):
    return [polygon.round(6).tolist() for polygon in sample.polygons]


@pytest.mark.parametrize("separator", [",", ";", "\t", ", ", " "])
@pytest.mark.parametrize(
    ("names", "cells"),
    [
        ("x,y,w,h", "20,10,100,30"),
        ("Left,Top,Width,Height", "20,10,100,30"),
        ("bbox_x,bbox_y,bbox_width,bbox_height", "20,10,100,30"),
        ("x1,y1,x2,y2", "20,10,120,40"),
        ("ymin,xmin,ymax,xmax", "10,20,40,120"),
        ("XMin,XMax,YMin,YMax", "0.1,0.6,0.1,0.4"),
        ("x_center,y_center,w,h", "70,25,100,30"),
        ("xmin,ymin,xmax,ymax,width,height", "20,10,120,40,100,30"),
        ("x1,x2,x3,x4,y1,y2,y3,y4", "20,120,120,20,10,10,40,40"),
        ("id,x0,y0,x1,y1,x2,y2,x3,y3", f"7,{commas(WORD)}"),
    ],
)
def test_column_names_decide_what_numbers_mean(tree, names, cells, separator):
    table = f"{names},text\n{cells},12.50\n".replace(",", separator)
    (sample,) = mt.read_dataset(tree({"a.csv": f"Signs of May\n\n{table}", "a.jpg": PHOTO}))
    assert (outlines(sample), sample.texts, sample.size) == ([WORD], ["12.50"], (100, 200))
    assert sample.lines == [4]


def test_a_table_of_a_whole_set(tree):
    table = (
        ",filename,width,height,class,xmin,ymin,xmax,ymax,Difficult,split,font\n"
        "0,a.jpg,200,100,sign,20,10,120,40,FALSE,train,serif\n"
        "1,b.jpg,200,100,,,,,,,val,\n"
        "2,a.jpg,200,100,price,20,50,60,70,TRUE,train,\n"
    )
    first, second = mt.read_dataset(tree({"_annotations.csv": table}))
    assert (outlines(first), first.classes) == ([WORD, BLUR], ["sign", "price"])
    assert (first.texts, first.ignore.tolist()) == (["", ""], [False, True])
    assert (first.size, first.split, first.attributes[0]["font"]) == ((100, 200), "train", "serif")
    assert (second.name, second.split, second.polygons) == ("b", "val", [])


@pytest.mark.parametrize("separator", [",", "\t"])
def test_a_column_with_no_name_may_hold_the_photos(tree, separator):
    table = ",x,y,h,w\nday/a.png,20,10,30,100\nday/b.png,20,50,20,40".replace(",", separator)
    found = {sample.name: outlines(sample) for sample in mt.read_dataset(tree({"t.csv": table}))}
    assert found == {"a": [WORD], "b": [BLUR]}


def test_cells_that_hold_separators_or_whole_shapes(tree):
    bare = f"x1,y1,x2,y2,x3,y3,x4,y4,text\n{commas(WORD)},1,250\n{commas(WORD)},a, b\n"
    assert mt.read_dataset(tree({"a.csv": bare}))[0].texts == ["1,250", "a, b"]
    cell = f'photo,text,points,score\na.jpg,"two\nlines","{WORD}",0.5\n'
    (sample,) = mt.read_dataset(tree({"t.csv": cell}, "cell"))
    assert (outlines(sample), sample.texts) == ([WORD], ["two\nlines"])
    assert sample.scores.tolist() == [0.5]
    (sample,) = mt.read_dataset(tree({"a.csv": "x;y;w;h\n20,5;10;99,5;30"}, "decimal"))
    assert outlines(sample) == [rect(20.5, 10, 120, 40)]


def test_an_engines_table_with_its_own_names(tree):
    table = "left,top,width,height,conf,found_text\n20,10,100,30,95,Tea\n20,50,40,20,1,x"
    (sample,) = mt.read_dataset(tree({"a.csv": table, "words.txt": "a_0.jpg\tbox\n"}))
    assert (sample.texts, sample.scores.tolist()) == (["Tea", "x"], [0.95, 0.01])


def test_one_file_with_a_header_keeps_it_among_files_without(tree):
    files = {f"{n}.txt": f"{commas(WORD)},w" for n in range(5)} | {"9.txt": "x,y,w,h\n20,10,100,30"}
    assert [outlines(sample) for sample in mt.read_dataset(tree(files))] == [[WORD]] * 6


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("x,y,w,h,angle\n20,10,100,30,15", "which way the box turns"),
        ("x,y,w,h\n0.35,0.25,0.5,0.3", "a corner or the centre"),
        ('bbox,text\n"[20, 10, 120, 40]",a', "xyxy or xywh"),
        ('x,y,w,h\n"1,250",10,100,30', "decimals or thousands"),
        ("x;y;w;h\n1.250;10;100;30", "decimals or thousands"),
        ('x,y,w,h\n1.250,"10,5",100,30', "decimals or thousands"),
        ("x,y,w,h\n20,10,n/a,30", "expected numbers under x, y, w, h"),
        ("text,x,y,w,h\na,b,20,10,100,30", "6 cells under 5"),
        ('text,x,y,w,h\n"a,1,2,3,4\nb",1,2,3,4', "not closed"),
        ("text,x,y,w,h\na,1,2,3,4\nb,5,6,7,8\nTotal,6,8,10,12", "adds up"),
        (f"x1,y1,x2,y2,x3,y3,x4,y4,text\n{commas(WORD)},20,30,20,20,w", "13 cells under 9"),
    ],
)
def test_an_unclear_table_is_refused(tree, table, cause):
    with pytest.raises(mt.LabelError, match=cause):
        mt.read_dataset(tree({"a.csv": table}))


@pytest.mark.parametrize(
    ("entry", "copies"),
    [
        ({"objects": {"bbox": [[20, 10, 100, 30]], "categories": [0]}}, 1),
        ({"objects": {"bbox": [[20, 10, 100, 30]], "area": [3000]}}, 12),
        ({"objects": {"bbox": [[20, 10, 120, 40]]}}, 12),
        ({"objects": [{"bbox": [1, 1, 2, 2], "polygon": WORD}]}, 1),
        ({"words": ["w"], "bboxes": [[20, 10, 120, 40]]}, 1),
    ],
)
def test_hugging_face_boxes_are_read_as_the_set_shows(tree, entry, copies):
    lines = (json.dumps({"file_name": f"{n}.jpg", **entry}) for n in range(copies))
    dataset = mt.read_dataset(tree({"metadata.jsonl": "\n".join(lines)}))
    assert [outlines(sample) for sample in dataset] == [[WORD]] * copies


def test_a_size_that_would_leave_the_photo_is_a_corner(tree):
    entry = {"file_name": "a.jpg", "objects": {"bbox": [[90, 10, 190, 40]], "id": [4]}}
    (sample,) = mt.read_dataset(tree({"metadata.jsonl": json.dumps(entry), "a.jpg": PHOTO}))
    assert (outlines(sample), sample.attributes[0]["id"]) == ([rect(90, 10, 190, 40)], 4)


def test_wildreceipt_names_its_classes(tree):
    items = [{"box": flat(WORD), "text": "4.50", "label": 1}, {"box": flat(BLUR), "label": 0}]
    line = json.dumps({"file_name": "a.jpg", "annotations": items})
    files = {"train.txt": line, "class_list.txt": "0 Ignore\n1 Total_value\n", "dict.txt": "4\n5\n"}
    (sample,) = mt.read_dataset(tree(files))
    assert (sample.classes, sample.ignore.tolist()) == (["Total_value", "Ignore"], [0, 1])


def voc(*objects):
    return f"<annotation><filename>a</filename>{''.join(objects)}</annotation>"


QUAD = [[20, 10], [120, 14], [118, 40], [22, 36]]
NUMBERED = "".join(f"<x{i}>{x}</x{i}><y{i}>{y}</y{i}>" for i, (x, y) in enumerate(QUAD, 1))
POINTS = "".join(f"<pt><x>{x}</x><y>{y}</y></pt>" for x, y in QUAD)


@pytest.mark.parametrize(
    "shape",
    [
        voc_box(20, 10, 120, 40).replace("<xmin>", f"{NUMBERED}<xmin>"),
        f"{voc_box(20, 10, 120, 40)}<polygon>{NUMBERED}</polygon>",
        f"<polygon><username>x</username>{POINTS}</polygon>",
    ],
    ids=["in the box", "roboflow", "labelme on the web"],
)
def test_voc_prefers_an_outline_to_its_box(tree, shape):
    kept = voc_object(shape, "<content>SALE</content><id>4</id><pose>Unspecified</pose>")
    deleted = voc_object(shape, "<deleted>1</deleted>")
    (sample,) = mt.read_dataset(tree({"a.xml": voc(kept, deleted)}))
    assert (outlines(sample), sample.texts, sample.classes) == ([QUAD], ["SALE"], ["text"])
    assert sample.attributes[0] == {"id": "4", "shape_type": "polygon"}


@pytest.mark.parametrize("degrees", [30, 90, 170])
def test_rolabelimg_turns_clockwise_about_the_centre(tree, degrees):
    angle = f"<angle>{math.radians(degrees)}</angle>"
    shape = f"<robndbox><cx>70</cx><cy>25</cy><w>100</w><h>30</h>{angle}</robndbox>"
    (sample,) = mt.read_dataset(tree({"a.xml": voc(voc_object(shape, "<type>robndbox</type>"))}))
    expected = rotate(shapely.Polygon(WORD), degrees).exterior.coords[:4]
    np.testing.assert_allclose(sample.polygons[0], expected)
    assert (sample.classes, sample.texts) == (["text"], [""])


def test_labels_that_hardly_repeat_are_texts(tree):
    def plates(names):
        objects = (voc_object(voc_box(1, 2, 30, 9), name=name) for name in names)
        return mt.read_dataset(tree({"a.xml": voc(*objects)}))[0]

    names = [f"AB{number}" for number in range(30)]
    assert (plates(names).texts, set(plates(names).classes)) == (names, {""})
    assert plates(["plate", "car"] * 15).classes[:2] == ["plate", "car"]


def test_via_shapes(tree):
    xs, ys = zip(*QUAD, strict=True)
    regions = via(
        ({"name": "polygon", "all_points_x": xs, "all_points_y": ys}, {"type": {"sign": True}}),
        ({"name": "ellipse", "cx": 70, "cy": 50, "rx": 50, "ry": 15, "theta": 0.5}, {}),
        ({"name": "polyline", "all_points_x": xs, "all_points_y": ys}, {}),
        ({"name": "polyline", "all_points_x": [0, 9, 20, 30], "all_points_y": [0, 5, 5, 0]}, {}),
    )
    project = {"_via_settings": {}, "_via_img_metadata": regions | {"b": {"regions": []}}}
    dataset = mt.read_dataset(tree({"p.json": project, "a.jpg": PHOTO, "b.jpg": PHOTO}))
    (sample,) = dataset
    polygon, ellipse, closed, line = map(shapely.Polygon, sample.polygons)
    expected = rotate(scale(shapely.Point(70, 50).buffer(1), 50, 15), 0.5, use_radians=True)
    assert ellipse.symmetric_difference(expected).area < 0.01 * expected.area
    assert (polygon, closed, line.area) == (shapely.Polygon(QUAD), shapely.Polygon(QUAD), 0)
    assert (sample.classes[0], len(dataset.unlabelled)) == ("sign", 1)


def test_via_as_a_table_and_in_its_first_version(tree):
    shape, said = {"name": "rect", "x": 20, "y": 10, "width": 100, "height": 30}, {"text": "a, b"}
    table = io.StringIO()
    names = ["#filename", "file_attributes", "region_shape_attributes", "region_attributes"]
    csv.writer(table).writerows([names, ["a.jpg", "{}", json.dumps(shape), json.dumps(said)]])
    region = {"shape_attributes": shape, "region_attributes": said}
    first = {"a.jpg9": {"filename": "a.jpg", "regions": {"0": region}}}
    for name, content in (("via.csv", table.getvalue()), ("via.json", first)):
        dataset = mt.read_dataset(tree({name: content}, name[4:]))
        assert (dataset.format, outlines(dataset[0]), dataset[0].texts) == ("via", [WORD], ["a, b"])
