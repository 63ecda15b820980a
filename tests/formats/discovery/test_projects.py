"""Tools' folders as they lie, and files of formats that are not read."""

import json

import pytest
from formats.label_examples import (
    BLUR,
    WORD,
    commas,
    paddle,
    rect,
    studio_region,
    voc_box,
    voc_object,
)

import mt_labels as mt
from mt_labels.formats.near_photo import find_labels

PHOTO, OTHER = (200, 100), (200, 120)
SPLIT_LISTS = {
    "det/train.txt": paddle("D:\\work\\det\\train\\a.jpg"),
    "det/val.txt": paddle("D:\\work\\det\\val\\b.jpg", BLUR),
    "det/test.txt": "",
    "det/train/a.jpg": PHOTO,
    "det/val/b.jpg": OTHER,
    "rec/train.txt": "D:\\work\\rec\\train\\a_crop_0.jpg\tCafé\nx.jpg\t[\ny.jpg\t12\n",
    "rec/train/a_crop_0.jpg": PHOTO,
}
ORIGINALS = {
    "Label.txt": paddle("shots/a.jpg") + paddle("shots/b.jpg", BLUR),
    "Cache.cach": paddle("shots/a.jpg"),
    "fileState.txt": "D:\\work\\a.jpg\t1\n",
    "rec_gt.txt": "crop_img/a_crop_0.jpg\t[]\n",
    "crop_img/a_crop_0.jpg": PHOTO,
    "a.jpg": PHOTO,
    "b.jpg": OTHER,
}


@pytest.mark.parametrize("files", [SPLIT_LISTS, SPLIT_LISTS | ORIGINALS])
def test_a_split_ppocrlabel_project_has_each_photo_once(tree, files):
    dataset = mt.read_dataset(tree(files))
    assert ([s.full_name for s in dataset], dataset.unlabelled) == (["train/a", "val/b"], [])


def test_originals_that_changed_after_the_split_are_a_rival(tree):
    with pytest.raises(mt.InputError, match=r"(?s)several exports.*Label\.txt"):
        mt.read_dataset(tree(SPLIT_LISTS | ORIGINALS | {"Label.txt": paddle("a.jpg", text="new")}))


def test_identical_repeats_count_once(tree):
    dataset = mt.read_dataset(tree({"Label.txt": paddle("a.jpg") * 3 + paddle("b.jpg")}))
    assert [(s.name, len(s.polygons)) for s in dataset] == [("a", 1), ("b", 1)]
    assert "counts once (1 photo: a)" in dataset.notes[0]


def test_an_empty_list_labels_no_photo(tree):
    folder = tree({"Label.txt": "", "fileState.txt": "", "a.jpg": PHOTO})
    dataset = mt.read_dataset(folder)
    assert (len(dataset), len(dataset.unlabelled)) == (0, 1)
    assert dataset.notes == [f"{folder}/Label.txt is empty"]
    assert len(mt.read_dataset(tree({"test.txt": "", "test.jpg": PHOTO}, "negative"))) == 1


def test_ppocrlabels_difficult_is_only_an_attribute(tree, tmp_path):
    items = [{"transcription": "Tea", "points": WORD, "difficult": True}]
    dataset = mt.read_dataset(tree({"Label.txt": f"a.jpg\t{json.dumps(items)}", "a.jpg": PHOTO}))
    assert dataset[0].attributes[0]["difficult"] is True
    for format in ("paddleocr", "coco", "labelme", "mmocr"):
        mt.write_dataset(dataset, tmp_path / format, format)
        (sample,) = mt.read_dataset(tmp_path / format)
        assert (sample.texts, sample.ignore.tolist()) == (["Tea"], [False])


@pytest.mark.parametrize(
    "files",
    [
        {
            "labels/a.txt": "0 0.35 0.25 0.5 0.3",
            "classes.txt": "Text",
            "notes.json": {"categories": [{"id": 0, "name": "Text"}], "info": {}},
        },
        {
            "Annotations/a.xml": f"<annotation>{voc_object(voc_box(20, 10, 120, 40))}</annotation>",
            "ImageSets/Main/text_train.txt": "a  1\n",
            "labelmap.txt": "text:0,0,0::",
            "report.html": "<html></html>",
        },
        {"box/a.txt": f"{commas(WORD)},Tea", "entities/a.txt": {"total": "4.50"}},
    ],
    ids=["label studio's yolo", "voc", "sroie"],
)
def test_side_files_are_passed_over(tree, files):
    folder = tree(files | {"images/a.jpg": PHOTO})
    (sample,) = mt.read_dataset(folder)
    assert sample.polygons[0].round(6).tolist() == WORD
    assert find_labels(folder / "images/a.jpg").label_path == sample.label_path


def test_a_photo_whose_labels_are_unclear_is_not_said_to_have_none(tree):
    folder = tree({"img/a.jpg": PHOTO, "box/a.txt": "0 70 25 100 30"}, "far/from/other/sets")
    with pytest.raises(mt.LabelError, match="yolo-pixels"):
        find_labels(folder / "img/a.jpg")


def test_label_studio_json_min_with_two_annotations_and_numbered_classes(tree):
    def task(x, text, day):
        box = {"x": x, "y": 10, "width": 50, "height": 30}
        box |= {"original_width": 200, "original_height": 100}
        said = {"label": [box | {"labels": [2]}], "transcription": text}
        return {
            "ocr": "a.jpg",
            "id": 1,
            "annotation_id": day,
            "updated_at": f"2025-01-0{day}",
        } | said

    dataset = mt.read_dataset(tree({"t.json": [task(10, "new", 2), task(40, "old", 1)]}))
    (sample,) = dataset
    assert (sample.polygons[0].tolist(), sample.texts, sample.classes) == (WORD, ["new"], ["2"])
    assert "several annotations" in dataset.notes[0]


def test_a_label_studio_task_of_several_photos(tree):
    results = [
        studio_region(str(i), "rectangle", x=10 * i, y=0, width=10, height=10) | {"item_index": i}
        for i in (0, 1)
    ]
    task = {"data": {"pages": ["a.jpg", "b.jpg"]}, "annotations": [{"result": results}]}
    found = {s.name: s.polygons[0].tolist() for s in mt.read_dataset(tree({"t.json": [task]}))}
    assert found == {"a": rect(0, 0, 20, 10), "b": rect(20, 0, 40, 10)}


@pytest.mark.parametrize(
    ("suffix", "content", "named"),
    [
        (".box", "7 20 60 40 90 0\nK 50 60 70 90 0\n", "Tesseract box"),
        (".xml", '<tagset><taggedRectangle x="1"/></tagset>', "SVT"),
        (".xml", "<annotations><frame/></annotations>", "<frame>"),
        (".json", {"p.jpg": {"content_ann": {"bboxes": [[1, 2, 3, 4]]}}}, "DAVAR"),
        (".json", {"objects": [{"points": WORD}]}, "objects"),
        (".json", {"signs": [{"points": WORD}]}, "the keys signs"),
        (".json", {"images": [{"name": "p"}], "annotations": [{"box": [1]}]}, "resembles coco"),
        (".jsonl", '{"file_name": "p.jpg", "text": "a caption"}\n' * 2, "a caption"),
        (".csv", "image,outlines\np.jpg,\"[{'segmentation': [[1, 2, 3, 4]]}]\"", "image,outlines"),
        (
            ".csv",
            "image,polygon\np.jpg,\"[{'segmentation': [[1, 2, 3, 4]]}]\"",
            "more than one shape",
        ),
        (".csv", "p.jpg,20,10,120,40,text", "without a line of column names"),
        (".txt", "1 2 3 4 5 font\n" + "word 2 3 4 5 font\n" * 9, "few lines start with"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_another_format_gets_one_message(tree, suffix, content, named):
    files = {f"p{n}{suffix}": content for n in range(3)} | {f"p{n}.jpg": PHOTO for n in range(3)}
    with pytest.raises(mt.LabelError) as caught:
        mt.read_dataset(tree(files), skip_bad=True)
    first, formats, page = str(caught.value).split("\n")
    assert named in first
    assert first.endswith("(and 2 other files)")
    assert "Pascal VOC" in formats
    assert "docs/formats.md#adding-a-format" in page
