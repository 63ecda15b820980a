import json
import shutil

import PIL.Image
import pytest
from evaluation.naive import rect

import mt_labels as mt
from mt_labels import Sample

WORD = rect(10, 10, 110, 30)
LINE = "10,10,110,10,110,30,10,30"


def write(folder, **files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / f"{name}.txt").write_text(text, encoding="utf-8")
    return folder


def photos(split, *numbers, polygon=WORD):
    return [Sample(f"img_{n}", [polygon], split=split) for n in numbers]


def test_a_missing_file_counts_as_no_detections_and_is_named(cli, tmp_path):
    write(tmp_path / "gt", gt_img_1=f"{LINE},one", gt_img_2=f"{LINE},two")
    write(tmp_path / "found", res_img_1=LINE, res_img_9=LINE)
    report = cli("eval", "gt", "found", "--json").json
    assert (report["precision"], report["recall"]) == (1, 0.5)
    assert report["f_measure"] == pytest.approx(2 / 3)
    assert (report["protocol"], report["min_score"], report["tuned"]) == ("icdar2015", None, False)
    assert report["missing"] == ["img_2"]
    assert [name[-5:] for name in report["unpaired"]] == ["img_9"]
    assert report["mistakes"][0]["labels"][0]["place"].endswith("gt_img_2.txt:1")
    out = cli("eval", "gt", "found").out
    assert all(word in out for word in ("img_2", "img_9", "IoU > 0.5", "no score threshold"))


def test_an_invalid_polygon_is_repaired_scored_and_named(cli, tmp_path):
    write(tmp_path / "gt", gt_a=f"{LINE},word")
    write(tmp_path / "found", res_a="10,10,110,30,110,10,10,30\n0,0,5,5,9,9,7,7\n")
    report = cli("eval", "gt", "found", "--json").json
    assert (report["precision"], report["recall"]) == (0.5, 1)
    assert "res_a.txt:1: detection: crossed quad" in report["repaired"][0]
    assert "res_a.txt:2: detection: encloses no area" in report["repaired"][1]


@pytest.mark.parametrize("protocol", ["icdar2015", "total-text"])
def test_swapped_coordinates_get_a_hint_and_no_protocol_swaps(cli, tmp_path, protocol):
    write(tmp_path / "gt", gt_a=f"{LINE},word")
    write(tmp_path / "xy", a=LINE)
    write(tmp_path / "yx", a="10,10,10,110,30,110,30,10")

    def run(*arguments):
        return cli("eval", "gt", *arguments, "--protocol", protocol, "--json").json

    assert run("xy")["f_measure"] == run("yx", "--yx")["f_measure"] == 1
    assert run("xy")["hints"] == []
    assert "pass --yx" in run("yx")["hints"][0]
    assert "leave out --yx" in run("xy", "--yx")["hints"][0]


def test_an_unreadable_detection_stops_scoring(cli, tmp_path):
    write(tmp_path / "gt", gt_img_1=f"{LINE},one")
    write(tmp_path / "found", img_1=f"{LINE}\n{LINE}\nten,ten")
    done = cli("eval", "gt", "found")
    assert done.code == 2
    assert "img_1.txt:3" in done.err and "--skip-bad" not in done.err


def test_a_picture_beside_the_detections_does_not_scale_them(tmp_path):
    PIL.Image.new("RGB", (50, 25)).save(write(tmp_path / "found", street=LINE) / "street.png")
    assert mt.evaluate([Sample("street", [WORD], size=(100, 200))], tmp_path / "found").recall == 1


def test_a_poor_detector_gets_no_hint():
    assert not mt.evaluate(photos(None, 1), photos(None, 1, polygon=WORD + 200)).hints


def test_scores_thresholds_and_zips(cli, tmp_path):
    write(tmp_path / "gt", gt_a=f"{LINE},word")
    write(tmp_path / "found", a=f"{LINE},0.9\n0,50,40,50,40,70,0,70,0.4\n")
    found = shutil.make_archive("found", "zip", "found")
    assert cli("eval", "gt", found, "--json").json["precision"] == 0.5
    assert cli("eval", "gt", found, "--min-score", 0.5, "--json").json["precision"] == 1
    assert "score >= 0.9, tuned" in cli("eval", "gt", found, "--sweep").out
    assert cli("eval", "gt", found, "--sweep", "--min-score", 0.5).code == 2
    assert "ctw1500" in cli("eval", "gt", found, "--protocol", "voc").err


def test_a_split_without_detections_is_left_out_and_said_to_be():
    result = mt.evaluate(photos("train", 1, 2, 3) + photos("test", 4, 5), photos(None, 4))
    assert (result.recall, result.missing) == (0.5, ["test/img_5"])
    assert "train" in result.notes[0]


@pytest.mark.parametrize("numbers", [(1, 2), (1, 2, 3), (1, 9), ()])
def test_clashing_names_ask_for_a_split(numbers):
    truth = photos("train", 1, 2, 3, 4, 5, polygon=WORD + 300) + photos("test", 1, 2)
    with pytest.raises(mt.InputError, match="--split"):
        mt.evaluate(truth, photos(None, *numbers))
    assert mt.evaluate(truth, photos(None, 1, 2), split="test").recall == 1
    assert mt.evaluate(truth, photos("test", 1, 2)).recall == 1


def test_a_stray_file_does_not_pull_in_a_whole_split():
    with pytest.raises(mt.InputError, match=r"1 of the 4 photos of train.*--split"):
        mt.evaluate(photos("train", 1, 2, 3, 4) + photos("test", 5, 6), photos(None, 1, 5, 6))


def test_both_splits_are_scored_when_both_have_detections():
    truth = photos("train", 1, 2) + photos("test", 1, polygon=WORD + 300)
    assert len(mt.evaluate(truth, truth[::-1]).matches) == 3
    assert len(mt.evaluate(truth, truth, split="test").matches) == 1


@pytest.mark.parametrize(
    ("truth", "found", "message"),
    [
        (photos(None, 1), photos(None, 2), "no detection is named like"),
        (photos("train", 1), photos("test", 1), "test/img_1.*train/img_1"),
        (photos(None, 1), photos(None, 1, "01"), "both hold detections"),
        (photos(None, "01", "001"), photos(None, 1), "fit several photos"),
        ([], [], "no photos"),
        (photos(None, 1), [WORD], "list of Sample"),
    ],
)
def test_what_cannot_be_paired_is_refused(truth, found, message):
    with pytest.raises(mt.InputError, match=message):
        mt.evaluate(truth, found)


def test_names_that_differ_only_in_zeros_pair_by_spelling():
    truth = photos(None, "01") + photos(None, 1, polygon=WORD + 300)
    assert mt.evaluate(truth, truth[::-1]).f_measure == 1


def test_detections_on_a_resized_photo_are_scaled():
    result = mt.evaluate(
        [Sample("a", [WORD], size=(333, 1001))], [Sample("a", [WORD * 2], size=(666, 2002))]
    )
    assert result.tiou.f_measure == pytest.approx(1)
    assert "scaled" in result.notes[0]


def test_exif_frames_are_brought_together(tmp_path):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    PIL.Image.new("RGB", (40, 20)).save(tmp_path / "a.jpg", exif=exif)
    stored, turned = [rect(25, 2, 38, 10)], [rect(10, 25, 18, 38)]
    truth = [Sample("a", stored, image_path=tmp_path / "a.jpg", size=(20, 40))]
    assert mt.evaluate(truth, [Sample("a", turned, upright=True)]).tiou.f_measure == 1
    assert mt.evaluate(truth, [Sample("a", turned)], upright=True).f_measure == 1
    assert any("--upright" in hint for hint in mt.evaluate(truth, [Sample("a", turned)]).hints)
    with pytest.raises(mt.InputError, match="--images"):
        mt.evaluate(
            [Sample("a", stored, size=(20, 40))], [Sample("a", turned, size=(40, 20), upright=True)]
        )


def test_a_cache_is_truth_and_gives_the_crops(cli, tmp_path):
    PIL.Image.new("RGB", (1001, 333), "navy").save(tmp_path / "a.png")
    text = "<script>alert(1)</script>"
    truth = [
        Sample(name, [WORD, WORD + 100], ["hit", text], split=split, image_path=tmp_path / "a.png")
        for name, split in (("a", "train"), ("b", "test"))
    ]
    mt.build_cache(truth, tmp_path / "cache.zarr", short_side=64, workers=1)
    (tmp_path / "a.png").unlink()
    write(tmp_path / "found", b=LINE)
    report = cli("eval", "cache.zarr", "found", "--json", "--html", "out/r.html").json
    assert (report["recall"], report["splits"]) == (0.5, ["test"])
    page = (tmp_path / "out/r.html").read_text(encoding="utf-8")
    assert page.count("data:image/jpeg") == 1
    assert "<script" not in page and "&lt;script&gt;alert(1)" in page


def test_coco_results_are_read_by_the_truths_ids(cli, tmp_path):
    truth = {
        "images": [{"id": 7, "file_name": "street.jpg", "width": 200, "height": 100}],
        "categories": [{"id": 1, "name": "text"}],
        "annotations": [{"id": 1, "image_id": 7, "category_id": 1, "bbox": [10, 10, 100, 20]}],
    }
    found = [{"image_id": 7, "category_id": 1, "bbox": [10, 10, 100, 21], "score": 0.7}]
    (tmp_path / "truth.json").write_text(json.dumps(truth))
    (tmp_path / "found.json").write_text(json.dumps(found))
    assert cli("eval", "truth.json", "found.json", "--json").json["f_measure"] == 1


def test_a_label_set_scores_one_against_itself(data):
    labels = mt.read_dataset(data / "labels/total-text-txt.zip")
    result = mt.evaluate(labels, labels)
    assert result.precision == 1
    assert result.recall > 0.99
