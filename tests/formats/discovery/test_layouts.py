import pickle
import shutil
from pathlib import Path

import pytest
from formats.label_examples import WORD, coco, commas, paddle, studio_task

import mt_labels as mt
from mt_labels.build import settings_for
from mt_labels.formats.near_photo import find_labels
from mt_labels.names import pairing_key

LINE = f"{commas(WORD)},word\n"
PHOTO = (200, 100)
ICDAR2015 = {
    "ch4_training_images/img_1.jpg": PHOTO,
    "ch4_training_localization_transcription_gt/gt_img_1.txt": LINE,
    "ch4_test_images/img_1.jpg": PHOTO,
    "Challenge4_Test_Task1_GT/gt_img_1.txt": "",
}


def photos(dataset, folder):
    return {
        (s.split, s.name): s.image_path and str(s.image_path.relative_to(folder)) for s in dataset
    }


def test_namesakes_pair_within_their_split(tree):
    folder = tree(ICDAR2015)
    dataset = mt.read_dataset(folder)
    assert photos(dataset, folder) == {
        ("train", "img_1"): "ch4_training_images/img_1.jpg",
        ("test", "img_1"): "ch4_test_images/img_1.jpg",
    }
    assert settings_for(dataset).short_side == 736
    assert [len(s.polygons) for s in mt.read_dataset(folder, split="Test")] == [0]
    assert find_labels(folder / "ch4_training_images/img_1.jpg").texts == ["word"]
    assert find_labels(folder / "ch4_test_images/img_1.jpg").split == "test"
    with pytest.raises(mt.InputError, match="it has test, train"):
        mt.read_dataset(folder, split="val")
    (folder / "ch4_test_images/img_1.jpg").unlink()
    assert photos(mt.read_dataset(folder), folder)["test", "img_1"] is None


@pytest.mark.parametrize(
    ("labels", "folders"),
    [
        ({"labels/{}/a.txt": "0 0.5 0.5 0.2 0.2"}, "images/{}"),
        ({"{}/labels/a.txt": "0 0.5 0.5 0.2 0.2"}, "{}/images"),
        ({"annotations/instances_{}2017.json": coco()}, "{}2017"),
        ({"{}/_annotations.coco.json": coco()}, "{}"),
        ({"{}_icdar2015_label.txt": paddle("a.jpg")}, "icdar_c4_{}_imgs"),
        ({"{}/labels.json": {"a.jpg": {"polygons": [WORD]}}}, "{}/images"),
        ({"txt_format/{}/gt_a.txt": LINE, "groundtruth_pixel/{}/a.jpg": PHOTO}, "Images/{}"),
    ],
)
def test_usual_layouts_whole_and_file_by_file(tree, monkeypatch, labels, folders):
    files = labels | {f"{folders}/a.jpg": PHOTO}
    splits = ("train", "val", "test")
    folder = tree({name.format(split): v for name, v in files.items() for split in splits})
    expected = {(split, "a"): f"{folders.format(split)}/a.jpg" for split in splits}
    monkeypatch.chdir(folder)
    dataset = mt.read_dataset(".")
    assert (photos(dataset, folder), dataset.unlabelled) == (expected, [])
    assert photos([mt.read_dataset(s.label_path)[0] for s in dataset], folder) == expected
    assert [find_labels(s.image_path).split for s in dataset] == [s.split for s in dataset]


def test_downloads_that_are_still_zipped(tree, tmp_path):
    folder = tree(ICDAR2015)
    for part in folder.iterdir():
        shutil.make_archive(tmp_path / "zips" / part.name, "zip", part)
    dataset = pickle.loads(pickle.dumps(mt.read_dataset(tmp_path / "zips")))
    assert [s.image_path.archive.stem for s in dataset] == [
        "ch4_test_images",
        "ch4_training_images",
    ]


def test_a_benchmark_by_name(tree, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MT_LABELS_DATA", str(tmp_path / "store"))
    with pytest.raises(mt.InputError, match=r"(?s)data/icdar2015.*store.*ch4_test_images.*https"):
        mt.read_dataset("icdar2015")
    folder = tree(ICDAR2015, "store/ICDAR2015")
    assert len(mt.read_dataset("icdar2015")) == len(mt.read_dataset("icdar2015", root=folder)) == 2


def test_icdar2013_words_and_characters_join(tree):
    folder = tree(
        {
            "Challenge2_Training_Task12_Images/100.jpg": PHOTO,
            "Challenge2_Training_Task1_GT/gt_100.txt": '0 0 9 9 "x"\n20 10 120 40 "Hi"\n',
            "Challenge2_Training_Task2_GT/100_GT.bmp": PHOTO,
            "Challenge2_Training_Task2_GT/100_GT.txt": '1 2 3 4 5 20 10 60 40 "H"\n\n'
            '#1 2 3 4 5 150 10 160 40 " "\n',
        }
    )
    dataset = mt.read_dataset(folder)
    for sample in (*dataset, find_labels(folder / "Challenge2_Training_Task12_Images/100.jpg")):
        assert (sample.texts, sample.characters.words.tolist()) == (["x", "Hi"], [1, -1])
        assert sample.characters.ignore.tolist() == [False, True]
    assert (len(dataset), dataset.unlabelled, dataset.benchmark) == (1, [], "icdar2013")


@pytest.mark.parametrize(
    "reference",
    [
        "C:\\Users\\x\\day 2\\my sign.jpg",
        "/gone/day 2/MY SIGN.JPG",
        "/data/local-files/?d=shots%5Cday%202%5Cmy%20sign.jpg",
        "s3://bucket/day%202/my%20sign.jpg?signature=1",
        "/data/upload/1/0a1b2c3d-only_here.jpg",
    ],
)
def test_stale_paths_find_their_photo(tree, reference):
    names = ["day 1/my sign.jpg", "day 2/my sign.jpg", "day 2/only here.jpg"]
    folder = tree({"t.json": [studio_task(reference)]} | {f"shots/{n}": PHOTO for n in names})
    for source in (folder, folder / "t.json"):
        assert mt.read_dataset(source)[0].image_path.parent.name == "day 2"


def test_accents_match_however_they_are_stored(tree):
    folder = tree({"Label.txt": paddle("caf\u00e9.jpg"), "cafe\u0301.jpg": PHOTO})
    assert mt.read_dataset(folder)[0].image_path is not None


def test_an_ambiguous_photo_is_an_error(tree):
    folder = tree({"Label.txt": paddle("old/a.jpg"), "x/a.jpg": PHOTO, "y/a.jpg": PHOTO})
    with pytest.raises(mt.LabelError, match=r"Label\.txt:1: 2 photos fit .*--images"):
        mt.read_dataset(folder)
    assert mt.read_dataset(folder, images=folder / "y")[0].image_path == folder / "y/a.jpg"


@pytest.mark.parametrize(
    "labels",
    [
        {"Label.txt": paddle("x/1.jpg") + paddle("y/1.jpg") + paddle("z/1.jpg")},
        {f"{place}/1.txt": LINE for place in "xyz"},
        {f"labels/{place}/1.txt": LINE for place in "xyz"},
        {f"{place}/Label.txt": paddle(f"{place}/1.jpg") for place in "xyz"},
    ],
)
def test_a_missing_photo_never_borrows_a_namesake(tree, labels):
    folder = tree({**labels, "x/1.jpg": PHOTO})
    expected = {(None, "x/1"): "x/1.jpg", (None, "y/1"): None, (None, "z/1"): None}
    assert photos(mt.read_dataset(folder), folder) == expected


def test_a_missing_photo_never_borrows_an_unlabelled_namesake(tree):
    folder = tree({"Label.txt": paddle("old/y/1.jpg"), "x/1.jpg": PHOTO, "y/2.jpg": PHOTO})
    assert mt.read_dataset(folder)[0].image_path is None


def test_another_set_nearby_lends_no_photos(tree):
    tree({"a.jpg": PHOTO}, "holiday_images")
    assert mt.read_dataset(tree({"gt_a.txt": LINE}, "menu_labels"))[0].image_path is None
    tree({"a.jpg": PHOTO}, "menu_images")
    assert mt.read_dataset(tree({}, "menu_labels"))[0].image_path.parent.name == "menu_images"


def test_a_renamed_labelme_pair_stays_together(tree):
    labels = {"shapes": [], "imagePath": "b.jpg"}
    folder = tree({"a.json": labels, "a.jpg": PHOTO, "b.jpg": PHOTO})
    assert mt.read_dataset(folder)[0].image_path.name == "a.jpg"


def test_several_exports_are_listed(tree):
    folder = tree(
        {"a.jpg": PHOTO, "Label.txt": paddle("a.jpg"), "c.json": coco(), "gt/a.txt": LINE}
    )
    with pytest.raises(
        mt.InputError, match=r"(?s)several exports.*Label\.txt.*c\.json.*gt \(icdar"
    ):
        mt.read_dataset(folder)
    assert mt.read_dataset(folder, "coco").format == "coco"
    with pytest.raises(mt.LabelError, match="labelled twice"):
        mt.read_dataset(tree({"Label.txt": paddle("a.jpg") + paddle("a.jpg", text="x")}, "twice"))


def test_one_photo_may_be_listed_in_two_splits(tree):
    folder = tree({"images/a.jpg": PHOTO, "train.txt": paddle("a.jpg"), "val.txt": paddle("a.jpg")})
    assert [(s.split, s.image_path.name) for s in mt.read_dataset(folder)] == [
        ("train", "a.jpg"),
        ("val", "a.jpg"),
    ]


def test_negatives_unlabelled_photos_and_strays_are_all_counted(tree):
    labels = {
        "a.txt": LINE,
        "b.txt": "",
        "c.txt": "garbage",
        "todo.txt": "more",
        "classes.txt": "t",
    }
    folder = tree(labels | {f"{name}.jpg": PHOTO for name in "abcd"})
    dataset = mt.read_dataset(folder, skip_bad=True)
    assert [(s.name, len(s.polygons)) for s in dataset] == [("a", 1), ("b", 0)]
    assert [(p.photo, p.line) for p in dataset.problems] == [("c", 1)]
    assert [Path(path).resolve() for path in dataset.unlabelled] == [folder / "d.jpg"]
    assert dataset.passed_over == [str(folder / "classes.txt"), str(folder / "todo.txt")]


def test_a_broken_split_file_is_not_passed_over(tree):
    with pytest.raises(mt.LabelError, match=r"val\.json"):
        mt.read_dataset(tree({"train.json": coco(), "val.json": ""}))


def test_nothing_found_says_where(tree):
    folder = tree({"images/a.jpg": PHOTO})
    with pytest.raises(mt.InputError, match="no label files"):
        mt.read_dataset(folder)
    with pytest.raises(mt.InputError, match=f"no labels for a.jpg in {folder}/images"):
        find_labels(folder / "images/a.jpg")


def test_pairing_keys():
    same = [
        "img_7",
        "gt_img_7.txt",
        "res_IMG_007",
        "poly_gt_img_7.mat",
        "img_7.jpg.txt",
        "img_7_GT",
    ]
    assert set(map(pairing_key, same)) == {"img_7"}
    assert len(set(map(pairing_key, ["100", "10", "0", "a/10", "1.5", "gt"]))) == 6
