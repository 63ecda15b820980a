import shutil

import numpy as np
import pytest

import mt_labels as mt


@pytest.mark.parametrize(
    ("path", "photos", "instances", "ignored", "found"),
    [
        ("labels/ctw1500-2017-test.zip", 500, 3068, 0, 0),
        ("labels/ctw1500-2020-test.zip", 500, 3075, 387, 0),
        ("labels/ctw1500-train-mmocr.json", 1000, 7703, 0, 0),
        ("labels/ctw1500-test-abcnet.json", 500, 2671, 0, 0),
        ("labels/total-text-txt.zip", 1555, 10589 + 2547, 1632, 0),
        ("labels/total-text-mat.zip", 1555, 10589 + 2548, 1633, 0),
        ("labels/total-text-test-db-style.zip", 300, 2546, 331, 0),
        ("labels/icdar2015-train.zip", 1000, 11886, 7418, 0),
        ("labels/icdar2013-train-words.zip", 229, 849, 0, 0),
        ("labels/icdar2013-test-words.zip", 233, 1095, 0, 0),
        ("labels/msra-td500-train.zip", 300, 1068, 101, 0),
        ("labels/synthtext-first-record.mat", 1, 15, 0, 0),
        ("ctw1500", 21, 137, 4, 21),
        ("ctw1500-2017", 4, 15, 0, 4),
        ("icdar2015", 20, 241, 165, 20),
        ("icdar2013", 2, 19, 0, 2),
        ("funsd", 49, 7409, 0, 49),
        ("sroie", 40, 2301, 0, 40),
        ("msra-td500", 12, 23, 1, 12),
        ("exports/cvat-icdar", 2, 12, 0, 0),
        ("exports/cvat-xml", 6, 12, 0, 6),
        ("exports/doctr", 8, 105, 0, 0),
        ("exports/labelme-shapes", 1, 8, 0, 1),
        ("exports/paddle-ctw1500", 10, 92, 0, 0),
        ("exports/ppocrlabel", 1, 17, 0, 1),
        ("exports/textfusenet", 1, 4, 0, 1),
        ("exports/label-studio/ppocr_label_all.txt", 1, 2, 0, 1),
    ],
)
def test_counts(data, path, photos, instances, ignored, found):
    dataset = mt.read_dataset(data / path)
    assert (len(dataset), sum(s.image_path is not None for s in dataset)) == (photos, found)
    flags = np.concatenate([sample.ignore for sample in dataset])
    assert (len(flags), flags.sum()) == (instances, ignored)


def assert_same(first, second):
    second = {sample.name: sample for sample in second}
    for sample in first:
        assert sample.ignore.tolist() == second[sample.name].ignore.tolist()
        for a, b in zip(sample.polygons, second[sample.name].polygons, strict=True):
            np.testing.assert_allclose(a, b)


def test_exports_of_the_same_labels_agree(data):
    folder = data / "exports/mmocr-0x-coco-labelme"
    reference = mt.read_dataset(folder / "annotations")
    for path in ("instances_test.json", "instances_test.txt", "labelme", "../mmocr-1x"):
        assert_same(mt.read_dataset(folder / path), reference)
    full, least = (
        mt.read_dataset(data / f"exports/label-studio/label_studio_{kind}_all.json")
        for kind in ("full", "min")
    )
    assert_same(full, least)
    assert full[0].texts == least[0].texts


def test_icdar2013_characters_lie_in_their_words(data, tmp_path):
    for kind in ("words", "characters"):
        shutil.copy(data / f"labels/icdar2013-train-{kind}.zip", tmp_path)
    dataset = mt.read_dataset(tmp_path)
    assert (len(dataset), sum(len(s.characters) for s in dataset)) == (229, 5394)
    letters = dataset[0].characters
    assert "".join(np.array(letters.texts)[letters.words == 0]) == dataset[0].texts[0] == "Footpath"


def test_total_text_in_both_forms_is_one_benchmark(data, tmp_path):
    for kind, folder in (("txt", "txt_format"), ("mat", "Groundtruth/Polygon")):
        shutil.unpack_archive(data / f"labels/total-text-{kind}.zip", tmp_path / folder)
        shutil.rmtree(tmp_path / folder / "Train")
    dataset = mt.read_dataset("total-text", root=tmp_path)
    assert (len(dataset), sum(len(s.polygons) for s in dataset)) == (300, 2547)
