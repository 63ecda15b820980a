import json
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from ocr_kit import models, ocr, page, save
from shapes import iou, rect

import mt_labels as mt
from mt_labels.inference.card import Card
from mt_labels.inference.detector import Detector

WORDS = ["Bakery", "Market", "Garden", "Cinema", "Museum", "Station", "Harbour", "Library"]


def sign(word):
    return page([(20, 20, word)], (96, 192))


def label(cli, *arguments):
    return cli("label", *arguments, "--ocr", models(), "--workers", 1, "--json")


def test_photos_pdfs_and_turned_photos_become_a_set_that_builds(cli):
    pytest.importorskip("pypdfium2")
    image, [box], _ = sign("Bakery")
    save("photos/level.png", image)
    save("photos/more/over.png", image[::-1, ::-1])
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    PIL.Image.fromarray(np.rot90(image)).save("photos/phone.jpg", exif=exif, quality=95)
    first, second = (PIL.Image.fromarray(sign(word)[0]) for word in WORDS[1:3])
    first.save("photos/scan.pdf", save_all=True, append_images=[second], resolution=200)
    Path("photos/README.txt").write_text("Taken on Monday.\n")
    for _ in range(2):  # The output lies in the source, and is no part of it.
        report = label(cli, "photos", "--out", "photos/labels").json
        assert (report["photos_labelled"], report["found"]) == (5, 5)
    data = mt.read_dataset("photos/labels")
    assert [data[f"scan_page000{n}"].texts for n in (1, 2)] == [["Market"], ["Garden"]]
    assert all(sample.model_labelled.all() and sample.scores.min() > 0.9 for sample in data)
    assert iou(data["level"].polygons[0], box) > 0.6
    assert cli("build", "photos/labels", "--out", "c.zarr", "--workers", 1).code == 0
    assert cli("crops", "photos/labels", "--out", "crops", "--json").json["crops"] == 5
    for name in ("level", "*over", "phone"):
        crop = mt.read_image(next(Path("crops/images").glob(f"{name}_0.png")))
        [outline] = ocr().transcribe(crop, [rect(0, 0, *crop.shape[1::-1])]).polygons
        assert outline[0].tolist() == [0, 0]


def test_only_what_is_missing_is_filled_in(cli):
    image, boxes, _ = page([(20, 20, "Fresh bread daily"), (20, 90, "Open")])
    save("set/train/half.png", image)
    outlines = [*boxes[:3], rect(200, 100, 280, 130)]
    lines = [",".join(f"{v:g}" for v in box.ravel()) for box in outlines]
    texts = ["Frash", "", "###", ""]
    Path("set/train/gt_half.txt").write_text("".join(map("{},{}\n".format, lines, texts)))
    save("set/train/empty.png", sign("Market")[0])
    Path("set/train/gt_empty.txt").write_text("")
    save("set/train/new.png", sign("Garden")[0])
    save("set/test/new.png", sign("Cinema")[0])
    report = label(cli, "set", "--out", "out").json
    assert [report[k] for k in ("photos_labelled", "texts_filled", "texts_missing")] == [2, 1, 1]
    assert any("--fill-empty" in note for note in report["notes"])
    data = mt.read_dataset("out")
    half = data["train/half"]
    assert np.array_equal(half.polygons, outlines)
    assert [half.texts[row] for row in (0, 1, 3)] == ["Frash", "bread", ""]
    assert half.ignore.tolist() == [False, False, True, False]
    assert half.model_labelled.tolist() == [False, True, False, False] and half.scores[0] == 1
    assert (data["train/new"].texts, data["empty"].texts) == (["Garden"], [])
    assert data["test/new"].texts == ["Cinema"]
    assert label(cli, "out", "--out", "again", "--fill-empty").json["found"] == 1
    assert "the source itself" in label(cli, "set", "--out", "set").err


def test_parts_and_classes_without_texts_are_not_read(tmp_path):
    image, boxes, _ = page([(20, 20, "Fresh bread daily"), (20, 90, "Open")])
    sample = mt.Sample(
        "a",
        boxes,
        ["Fresh", "", "", ""],
        image_path=save(tmp_path / "a.png", image),
        classes=["sign", "sign", "logo", "sign"],
        attributes=[{}, {}, {}, {"part": 1}],
    )
    done = mt.label_dataset([sample], tmp_path / "out", ocr=ocr())
    assert done.texts_filled == 1 and len(done.remarks) == 2


def test_broken_labels_stop_it_and_a_broken_photo_does_not(cli):
    save("set/a.png", sign("Bakery")[0])
    Path("set/b.jpg").write_bytes(b"no photo")
    result = label(cli, "set", "--out", "out")
    assert result.code == 2 and "b.jpg" in result.err
    assert [sample.texts for sample in mt.read_dataset("out")] == [["Bakery"]]
    assert "b.jpg" in label(cli, "set", "--out", "out", "--skip-bad").json["notes"][-1]
    Path("set/gt_a.txt").write_text("1,1,9,1,9,9,1,9,a\n1,1,9,1,9,9,1e999,9,b\n")
    assert "gt_a.txt" in label(cli, "set", "--out", "other").err and not Path("other").exists()


def test_a_stopped_run_resumes_and_workers_give_the_same(cli, monkeypatch):
    for word in WORDS:
        save(f"photos/{word}.png", sign(word)[0])

    def stop(done, total):
        if done == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        mt.label_dataset("photos", "out", ocr=ocr(), workers=1, progress=stop)
    assert not Path("out/annotations.json").exists()
    seen, read = [], ocr().read
    monkeypatch.setattr(ocr(), "read", lambda *given: seen.append(1) or read(*given))
    assert mt.label_dataset("photos", "out", ocr=ocr(), workers=1).found == 8
    mt.label_dataset("photos", "shared", ocr=ocr(), workers=2)
    assert len(seen) == 3
    one, two = (
        json.loads(Path(f"{name}/annotations.json").read_text()) for name in ("out", "shared")
    )
    assert one == two


def test_an_own_detector_gives_the_outlines(tmp_path):
    image, [box], _ = sign("Bakery")
    save(tmp_path / "a.png", image)
    centres = mt.make_targets([box, rect(130, 66, 185, 90)], image.shape[:2]).center_mask
    card = Card({"model": "mt", "short_side": 96, "mu": 0.5})
    detector = Detector(lambda _: centres.astype(np.float32), card)
    mt.label_dataset(tmp_path / "a.png", tmp_path / "out", ocr=ocr(), detector=detector)
    [sample] = mt.read_dataset(tmp_path / "out")
    assert (sample.texts[0], sample.ignore.tolist()) == ("Bakery", [False, True])
    assert len(sample.polygons[0]) == 4 and iou(sample.polygons[0], box) > 0.85
