"""Label Studio and PPOCRLabel, where people look at the photos and change the labels."""

import json
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from formats.label_examples import WORD, commas, rect, studio_region
from formats.write.consumers import ppocrlabel_session, served_file, studio_tasks

import mt_labels as mt

LINE = f"{commas(WORD)},OPEN\n"
PHOTO = (200, 100)


def tasks_in(folder):
    return [
        task for file in sorted(folder.rglob("tasks.json")) for task in json.loads(file.read_text())
    ]


def check_served(notes, tasks):
    """Label Studio's rules: a photo is in a storage, and a storage is below the document root."""
    said = "\n".join(notes)
    root = Path(re.search("DOCUMENT_ROOT=(.*)", said)[1])
    storages = list(map(Path, re.search("syncing, for (.*)", said)[1].split(", ")))
    assert all(root in storage.parents for storage in storages)
    photos = [served_file(task["data"]["ocr"], root) for task in tasks]
    assert all(p.is_file() and any(map(p.is_relative_to, storages)) for p in photos)
    return photos


@pytest.mark.parametrize("copying", ["--copy-photos", "--no-copy-photos"])
@pytest.mark.parametrize("out", ["out", "far/away/out", "set/train/out", "out/mine.json"])
def test_one_document_root_serves_every_split(cli, tree, tmp_path, copying, out):
    names = ["train/a.jpg", "test/a.jpg", "test/50% & #1?.jpg"]
    source = tree(dict.fromkeys(names, PHOTO) | {name[:-3] + "txt": LINE for name in names})
    report = cli("convert", source, "--to", "label-studio", "--out", out, copying, "--json").json
    folder = tmp_path / out.removesuffix("/mine.json")
    tasks = [task for file in folder.rglob("[!.]*.json") for task in json.loads(file.read_text())]
    photos = check_served(report["notes"], tasks)
    assert len(set(photos)) == 3
    assert {sample.image_path.resolve() for sample in mt.read_dataset(folder)} == set(photos)


def test_photos_that_cannot_be_served_in_place_are_copied(tree, tmp_path):
    folder = tree({"a.tif": PHOTO, "a.txt": LINE, "b.jpg": PHOTO, "b.txt": LINE, "c.jpg": PHOTO})
    archive = shutil.make_archive(tmp_path / "packed", "zip", folder)
    for source, copies in ((folder, ["a.png"]), (archive, ["a.png", "b.jpg", "c.jpg"])):
        written = mt.write_dataset(source, tmp_path / "out", "label-studio")
        assert len(check_served(written.advice, tasks_in(tmp_path / "out"))) == 3
        assert sorted(path.name for path in (tmp_path / "out/images").iterdir()) == copies
    written = mt.write_dataset(folder, tmp_path / "out", "label-studio", copy_photos=False)
    assert "cannot show" in written.advice[-1]


def test_a_models_work_goes_as_predictions_and_a_persons_as_annotations(tree, tmp_path):
    photo = tree({"a.jpg": PHOTO}) / "a.jpg"
    two = [WORD, rect(150, 50, 260, 130)]
    made = {
        "scored": {"scores": np.array([0.9, 0.4])},
        "percent": {"scores": np.array([90, 40])},
        "mixed": {"model_labelled": [True, False]},
        "confirmed": {"scores": np.array([0.9, 0.4]), "label_path": "export.json"},
        "drawn": {},
    }
    samples = [mt.Sample(name, two, image_path=photo, **more) for name, more in made.items()]
    mt.write_dataset(samples, tmp_path / "out", "label-studio", copy_photos=True)
    read = mt.read_dataset(tmp_path / "out")
    assert [s.model_labelled.sum() for s in read] == [2, 2, 1, 0, 0]
    np.testing.assert_allclose(read["scored"].polygons, two)
    tasks = list(studio_tasks(tmp_path / "out"))
    kinds = [task.keys() - {"data"} for task in tasks]
    assert kinds == [{"predictions"}] * 3 + [{"annotations"}] * 2
    assert tasks[0]["predictions"][0]["score"] == 0.4


def test_a_cut_outline_that_someone_moved_is_read_as_they_left_it(tmp_path):
    sample = mt.Sample("a", [rect(150, 50, 260, 80)], size=(100, 200))
    assert mt.write_dataset([sample], tmp_path / "out", "label-studio").notes[-1].endswith(": 1")
    (task,) = tasks_in(tmp_path / "out")
    for result in task["annotations"][0]["result"]:
        assert result["value"]["points"] == rect(75, 50, 100, 80)
        result["value"]["points"] = rect(70, 50, 100, 80)
    (tmp_path / "export.json").write_text(json.dumps([task]))
    (polygon,) = mt.read_dataset(tmp_path / "export.json")[0].polygons
    np.testing.assert_allclose(polygon, rect(140, 50, 200, 80))


def test_reconstruct_names_the_document_root(cli, tree, tmp_path):
    source = tree({"a.jpg": PHOTO, "a.txt": LINE})
    mt.build_cache(source, tmp_path / "cache.zarr", short_side=100, workers=1)
    report = cli("reconstruct", "cache.zarr", "--to", "label-studio", "--out", "out", "--json").json
    (task,) = tasks_in(tmp_path / "out")
    assert check_served(report["notes"], [task]) == [source / "a.jpg"]
    assert task["predictions"][0]["result"] and "annotations" not in task


def test_classes_stay_text_in_the_config(tmp_path):
    names = ['<b a="1">&amp;', "$price", "two\nlines", "价格"]
    sample = mt.Sample("a", [WORD] * 4, size=(100, 200), classes=names)
    mt.write_dataset([sample], tmp_path / "out", "label-studio")
    labels = list(ElementTree.parse(tmp_path / "out/labeling_config.xml").iter("Label"))
    assert [label.get("alias", label.get("value")) for label in labels] == ["Text", *names]
    assert not any(re.search(r"^\$|\$\w", label.get("value")) for label in labels)
    assert mt.read_dataset(tmp_path / "out")[0].classes == names
    with pytest.raises(mt.InputError, match="XML"):
        odd = mt.Sample("a", [WORD], size=(100, 200), classes=["a\0"])
        mt.write_dataset([odd], tmp_path / "out", "label-studio")
    assert len(list(studio_tasks(tmp_path / "out"))) == 1


@pytest.mark.parametrize("joined", [False, True])
def test_a_project_of_ones_own_gets_its_own_config(tree, tmp_path, joined):
    box = {"x": 10, "y": 10, "width": 50, "height": 30, "rotation": 0}

    def result(key, name, kind, said, shape=box):
        value = shape | {"text" if kind == "textarea" else kind: said}
        return studio_region(key, kind, **value) | {"from_name": name, "to_name": "page"}

    results = [
        result("r", "label", "rectanglelabels", ["Price"]),
        result("r", "words", "textarea", ["4.50"]),
        result("r", "style", "choices", ["bold", "faded"]),
        result("p", "kind", "taxonomy", [["shop", "receipt"]], {}),
    ]
    export = [{"id": 7, "data": {"scan": "a.jpg"}, "annotations": [{"result": results}]}]
    source = tree({"export.json": export, "a.jpg": PHOTO, "blank.jpg": PHOTO})
    others = [tree({"b.jpg": PHOTO, "b.txt": LINE}, "more")] * joined
    mt.write_dataset([source, *others], tmp_path / "out", "label-studio", copy_photos=True)
    config = ElementTree.parse(tmp_path / "out/labeling_config.xml").getroot()
    tags = {tag.get("name"): tag.tag for tag in config}
    own = {"page": "Image", "label": "RectangleLabels", "words": "TextArea", "style": "Choices"}
    template = {
        "label_": "Labels",
        "poly": "Polygon",
        "bbox": "Rectangle",
        "transcription": "TextArea",
    }
    assert tags == own | {"kind": "Taxonomy"} | (template if joined else {})
    tasks = list(studio_tasks(tmp_path / "out"))
    assert all("scan" in task["data"] for task in tasks) and len(tasks) == 2 + joined
    said = [(r["from_name"], r["value"]) for r in tasks[0]["annotations"][0]["result"]]
    assert said == [(r["from_name"], r["value"]) for r in results]


def test_photos_without_labels_go_as_blank_tasks_and_never_come_back_as_negatives(
    cli, tree, tmp_path
):
    photos = dict.fromkeys(["train/a.jpg", "train/none.jpg", "train/new.jpg", "x/new.jpg"], PHOTO)
    source = tree(photos | {"y/new.png": PHOTO, "train/a.txt": LINE, "train/none.txt": ""})
    report = cli("convert", source, "--to", "label-studio", "--out", "out", "--json").json
    assert (report["photos"], report["blank_tasks"]) == (2, 3)
    assert not any("left out" in note for note in report["notes"])
    tasks = tasks_in(tmp_path / "out")
    assert len(set(check_served(report["notes"], tasks))) == 5
    blank = [task for task in tasks if not task.get("annotations") and not task["predictions"]]
    assert [task["data"].get("split") for task in blank] == [None, None, "train"]
    read = mt.read_dataset(tmp_path / "out")
    assert ([s.name for s in read], len(read.unlabelled)) == (["a", "none"], 3)
    assert (
        cli("convert", source, "--to", "label-studio", "--out", "out", "--no-blank-tasks").code == 0
    )
    assert len(tasks_in(tmp_path / "out")) == 2


def test_a_plain_folder_of_photos_starts_a_project(cli, tree, tmp_path):
    source = tree({"a.jpg": PHOTO, "day 2/a.jpg": PHOTO, "README.txt": "Our photos."})
    for _ in range(2):  # The copies of the first run are no photos of the source.
        done = cli("convert", source, "--to", "label-studio", "--out", source / "out")
        assert "blank tasks: 2" in done.out
    read = mt.read_dataset(source / "out")
    assert (len(read), len(read.unlabelled)) == (0, 2)
    assert "no label files" in cli("convert", source, "--to", "coco").err
    labelled = tree({"b.jpg": PHOTO, "b.txt": LINE}, "more")
    written = mt.write_dataset([labelled, source / "a.jpg"], tmp_path / "both", "label-studio")
    assert (written.photos, written.blank_tasks) == (1, 1)
    assert len(list(studio_tasks(source / "out"))) == 2


def test_broken_labels_are_not_taken_for_none(cli, tree):
    source = tree({"a.jpg": PHOTO, "gt_a.txt": LINE + "1,2,3,x"})
    assert "gt_a.txt:2" in cli("convert", source, "--to", "label-studio").err


def test_ppocrlabel_shows_the_labels_and_keeps_them_on_saving(tree, tmp_path):
    texts = ["true", "a false null", "\true\null", '"true"\\']
    source = tree({"a.jpg": PHOTO, "b.jpg": PHOTO})
    samples = [
        mt.Sample("a", [WORD] * 4, texts, image_path=source / "a.jpg"),
        mt.Sample("b", [WORD], scores=np.array([0.5]), image_path=source / "b.jpg"),
    ]
    mt.write_dataset(samples, tmp_path / "out", "ppocrlabel")
    folder = tmp_path / "out/images"
    assert (folder / "fileState.txt").read_text() == "images/a.jpg\t1\nimages/b.jpg\t1\n"
    assert mt.read_dataset(tmp_path / "out")["a"].texts == texts
    assert not re.search('"[^":,]*(true|false|null)', (folder / "Label.txt").read_text())
    shown = ppocrlabel_session(folder)
    assert [item["transcription"] for item in shown[folder / "a.jpg"]] == texts
    assert [len(sample.polygons) for sample in mt.read_dataset(folder)] == [4, 1]


def test_ppocrlabel_files_can_be_put_beside_photos_that_are_not_copied(cli, tree, tmp_path):
    source = tree({"shop/a.jpg": PHOTO, "labels/a.txt": LINE})
    arguments = ["convert", source / "labels", "--images", source / "shop", "--to", "ppocrlabel"]
    assert "own folder" in cli(*arguments, "--no-copy-photos", "--out", "out").out
    assert (tmp_path / "out/fileState.txt").read_text() == "shop/a.jpg\t1\n"
    assert cli(*arguments, "--no-copy-photos", "--out", source / "shop", "--overwrite").code == 0
    for name in ("Label.txt", "fileState.txt"):
        assert (source / "shop" / name).read_text() == (tmp_path / "out" / name).read_text()
    assert ppocrlabel_session(source / "shop")[source / "shop/a.jpg"][0]["points"] == WORD


@pytest.mark.parametrize("format", ["paddleocr", "ppocrlabel"])
def test_difficult_is_an_attribute_and_not_the_ignore_mark(tmp_path, format):
    attributes = [{"difficult": True}, {}]
    sample = mt.Sample("a", [WORD] * 2, ["x", "y"], [False, True], attributes=attributes)
    mt.write_dataset([sample], tmp_path, format)
    items = json.loads((tmp_path / "Label.txt").read_text().split("\t")[1])
    assert [(i["transcription"], i["difficult"]) for i in items] == [("x", True), ("###", False)]
    assert mt.read_dataset(tmp_path)[0].ignore.tolist() == [False, True]
