"""What goes into a cache comes out."""

import pickle
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import pytest
import zarr
from cache.kit import SIDE, build, contents, everything, files, make_samples, picture, plain, rect
from hypothesis import given
from hypothesis import strategies as st

import mt_labels as mt
from mt_labels.cache import is_cache
from mt_labels.cache.records import decode_mask
from mt_labels.cache.run_lengths import encode_masks
from mt_labels.errors import Problem
from mt_labels.io.files import ZipMember

DUMBBELL = [(0, 0), (40, 0), (40, 17), (60, 17), (60, 0), (160, 0), (160, 40), (60, 40), (60, 23)]
DUMBBELL += [(40, 23), (40, 40), (0, 40)]


@pytest.mark.parametrize("stride", [1, 3, 4, 32])
def test_targets_are_those_of_make_targets(samples, out, stride):
    build(samples[:3], out, stride=stride, mu=0.4, short_side=250)
    for sample, cached in zip(samples[:3], mt.open_cache(out), strict=True):
        assert cached.image.shape == (250, 375, 3)
        np.testing.assert_allclose(cached.polygons, np.array(sample.polygons) * 250 / 60)
        fresh = mt.make_targets(cached.polygons, (250, 375), cached.ignore, 0.4, stride)
        assert plain(cached.targets) == plain(fresh)


@given(st.integers(1, 400), st.integers(1, 400), st.sampled_from([0, 1e-5, 1e-3, 0.5]))
def test_masks_survive_run_length_coding(height, width, density):
    flips = np.random.default_rng(height).random((3, height * width)) < density
    masks = (flips.cumsum(axis=1) % 2).astype(np.uint8).reshape(3, height, width)
    runs = encode_masks(*masks, 1)
    for column, mask in enumerate(masks, 1):
        np.testing.assert_array_equal(decode_mask(runs, column, (height, width), 1), mask)


@pytest.mark.parametrize("workers", [1, 2])
def test_labels_come_back_exactly_without_the_photos(samples, out, tmp_path, workers):
    characters = mt.Characters(
        [rect(1, 2, 3, 4.1), np.zeros((0, 2))],
        ["é", ""],
        np.array([0, -1]),
        np.array([False, True]),
        np.array([0.123456789, 1]),
        np.array([True, False]),
        np.array([5, 9]),
    )
    awkward = mt.Sample(
        "../<b>\udcff",
        [rect(0.1, 1 / 3, 70, 20), np.array([[np.nan, 1e9]]), np.zeros((0, 2))],
        ['日本,"\n\x00', "\udc80", ""],
        np.array([False, True, False]),
        image_path=samples[0].image_path,
        size=(60, 90),
        upright=True,
        characters=characters,
        scores=np.array([0.1, 0.2, 0.3]),
        marks=["", "difficult", ""],
        label_path="labels/a.txt",
        lines=[3, 4, 7],
        split="val",
        image_id=17,
        classes=["sign", "", "<i>"],
        attributes=[{"id": 4, "more": {"a": [1, None]}}, {}, {}],
        model_labelled=[True, False, False],
        photo_attributes={"licence": 2},
        orientation=1,
    )
    assert None not in plain(awkward).values(), "a new field of Sample must be stored too"
    negative = mt.Sample(
        "empty", [], split="val", image_path=samples[1].image_path, size=(60, 90), orientation=1
    )
    summary = build([awkward, negative, *samples[2:]], out, workers=workers, classes="all")
    shutil.rmtree(tmp_path / "photos")
    cache = mt.open_cache(out)
    assert plain([cache.labels(0), cache.labels(1)]) == plain([awkward, negative])
    np.testing.assert_allclose(cache[0].characters.polygons[0], rect(1, 2, 3, 4.1) * 0.8)
    assert cache[1].characters is None and cache[1].targets.rays.shape == (0, 5, 8)
    assert (summary.negatives, summary.characters, summary.mined_characters) == (1, 2, 1)
    assert cache.summary == summary


def test_the_summary_accounts_for_every_instance(tmp_path, out):
    [sample] = make_samples(tmp_path, 1, (200, 200))
    crossed = np.array([(0, 50), (100, 70), (100, 50), (0, 70)], float)
    polygons = [np.array(DUMBBELL, float), crossed, rect(0, 90, 50, 90.5)]
    polygons += [rect(0, 100, 50, 120), rect(0, 130, 50, 150)]
    ignore, marks = np.arange(5) > 2, ["", "", "", "###", "difficult"]
    sample = replace(sample, polygons=polygons, texts=(), ignore=ignore, marks=marks, lines=())
    summary = build(mt.Dataset([sample], "test", unlabelled=["x.jpg"]), out, short_side=200)
    fates = {fate: sum(reasons.values()) for fate, reasons in summary.outcomes.items()}
    assert fates == {"used": 1, "repaired": 1, "ignored": 3} and summary.instances == 5
    assert summary.marks == {"###": 1, "difficult": 1}
    assert summary.split_masks == [{"photo": "p0", "split": "train", "instance": 0, "pieces": 2}]
    assert summary.unlabelled == ["x.jpg"]


def test_a_cache_is_a_sequence_with_splits(samples, out):
    build(samples, out)
    cache, test = mt.open_cache(out), mt.open_cache(out, "Test")
    assert cache.names == [sample.name for sample in samples] == [c.name for c in cache]
    assert test.names == ["p2", "p5", "p8", "p11"] and test.splits == ["test"] * 4
    assert everything(test[-1]) == everything(cache[np.int64(11)])
    assert [cached.texts[0] for cached in test[1:3]] == ["word5", "word8"]
    assert everything(pickle.loads(pickle.dumps(test))[1]) == everything(cache[5])
    with pytest.raises(IndexError):
        test[4]
    with pytest.raises(mt.InputError, match=r"no split 'val'; it has test, train"):
        mt.open_cache(out, "val")


def test_a_name_is_unique_only_within_its_split(samples, out):
    build([samples[0], replace(samples[2], name="p0")], out)
    assert mt.open_cache(out, "test")[0].texts[0] == "word2"
    with pytest.raises(mt.InputError, match="two photos of the train split are named p0"):
        build([samples[0], replace(samples[1], name="p0")], out)


def test_changing_a_sample_does_not_change_the_next_read(samples, out):
    build(samples, out)
    cache = mt.open_cache(out)
    before, cached = everything(cache[0]), cache[0]
    for array in (cached.image, cached.polygons[0], cached.ignore, cached.targets.pmd):
        array[:] = 0
    assert everything(cache[0]) == before


def test_a_jpeg_of_the_right_size_is_stored_as_it_is(samples, out):
    build(samples, out, short_side=60)
    assert mt.open_cache(out)[3].jpeg.tobytes() == samples[3].image_path.read_bytes()


def test_photos_in_a_zip(samples, out, tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.write(samples[4].image_path, "in/p4.jpg")
    member = ZipMember(tmp_path / "all.zip", "in/p4.jpg")
    build([replace(samples[4], image_path=member)], out, short_side=60)
    cache = mt.open_cache(out)
    assert cache.labels(0).image_path == member
    assert np.abs(cache[0].image - picture(4).astype(int)).mean() < 3


def test_all_bad_photos_are_listed_at_once_or_skipped(samples, out):
    samples[0].image_path.unlink()
    samples[5].image_path.write_bytes(samples[5].image_path.read_bytes()[:-300])
    samples[7] = replace(samples[7], size=(90, 60), label_path="l.json")
    samples[11] = replace(samples[11], image_path=None, label_path="p11.txt")
    dataset = mt.Dataset(samples, "test", problems=[Problem("a.txt", "not a number", 3, "a")])
    with pytest.raises(mt.LabelError, match="--skip-bad") as stop:
        build(dataset, out, short_side=60)
    expected = ["a.txt:3: not a", "p0.jpg: no such photo", "p5.jpg: the photo is truncated"]
    expected += ["p7.jpg: the photo is 90 x 60, but l.json says 60 x 90", "p11.txt: no photo found"]
    for problem, text in zip(stop.value.problems, expected, strict=True):
        assert text in str(problem)
    assert not out.exists()

    summary = build(dataset, out, skip_bad=True, short_side=60)
    cache = mt.open_cache(out)
    assert cache.summary.skipped == list(stop.value.problems)
    assert (summary.instances, summary.skipped_instances) == (16, 8)
    for cached, number in zip(cache, (1, 2, 3, 4, 6, 8, 9, 10), strict=True):
        assert (cached.name, cached.texts[0]) == (f"p{number}", f"word{number}")
        assert cached.jpeg.tobytes() == samples[number].image_path.read_bytes()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mu": 1.2}, "0 < mu < 1"),
        ({"stride": 0}, "stride"),
        ({"short_side": 20_000}, "250 megapixels"),
        ({"short_side": 15_000}, "would be 22500 x 15000"),
        ({"workers": 0}, "workers"),
    ],
)
def test_bad_settings_leave_nothing_behind(samples, out, options, message):
    with pytest.raises(mt.InputError, match=message):
        build(samples[:1], out, **options)
    assert not out.exists()


def test_no_photos_do_not_replace_a_cache(samples, out):
    build(samples, out)
    with pytest.raises(mt.InputError, match="nothing to build"):
        build([], out)
    assert len(contents(out)) == 12


def test_plain_zarr_reads_it(samples, out):
    build(samples, out)
    cache, root = iter(mt.open_cache(out)), zarr.open_group(out, mode="r")
    for _, member in root.members(max_depth=None):
        assert isinstance(member, zarr.Group) or member[:].dtype.kind in "buif"
    for part in root.attrs["mt_labels"]["parts"]:
        photos, labels = (root["parts"][part[kind]] for kind in ("photos", "labels"))
        for number in range(part["count"]):
            rows = {
                name: group[name][start:stop]
                for group in (photos, labels)
                for name, (start, stop, _) in zip(
                    group.attrs["arrays"], group["index"][number].tolist(), strict=True
                )
            }
            cached = next(cache)
            np.testing.assert_array_equal(cv2.imdecode(rows["jpeg"], 1)[..., ::-1], cached.image)
            np.testing.assert_array_equal(rows["rays"], cached.targets.rays)
            np.testing.assert_array_equal(rows["points"][:4], cached.labels().polygons[0])
            center = np.repeat(rows["masks"][:, 1], rows["masks"][:, 0]).reshape(SIDE, -1)
            np.testing.assert_array_equal(center, cached.targets.center_mask)
    assert next(cache, None) is None


def test_files_grow_with_parts_not_photos(tmp_path, out, monkeypatch):
    monkeypatch.undo()
    build(make_samples(tmp_path, 300), out)
    assert len(files(out)) < 150


@pytest.fixture
def version_1(tmp_path):
    """Built by release 0.1. Never make it again: every later release must open it as it is."""
    shutil.unpack_archive(Path(__file__).with_name("version-1.zip"), tmp_path / "old")
    return tmp_path / "old"


def test_a_version_1_cache_opens(version_1):
    cache = mt.open_cache(version_1)
    assert is_cache(version_1) and cache.verify() == []
    assert (cache.names, cache.splits) == (["p0", "p1", "p2"], ["train", "train", "test"])
    cached = cache[2]
    assert np.abs(cached.image - picture(2, (30, 45)).astype(int)).mean() < 6
    assert cached.texts == ["word2", "###"] and cached.ignore.tolist() == [False, True]
    assert cached.original_size == (60, 90) and cached.characters.texts == ["w"]
    np.testing.assert_array_equal(cached.polygons[0], rect(4, 2, 36, 10))
    masks = cached.targets.center_mask, cached.targets.text_mask, 1 - cached.targets.valid_mask
    assert [mask.sum() for mask in masks] == [28 * 4, 32 * 8, 20 * 8]
    assert cached.targets.pmd[0, 2] == 4 and cache.summary.marks == {"###": 3}


def test_a_version_2_cache_opens(tmp_path):
    """Built by release 0.2, and never to be made again either."""
    shutil.unpack_archive(Path(__file__).with_name("version-2.zip"), tmp_path)
    cache = mt.open_cache(tmp_path)
    assert (cache.version, cache.verify(), cache.splits) == (2, [], ["train", "train", "test"])
    labels = cache.labels("p2")
    assert (labels.classes, labels.attributes) == (["sign", ""], [{"id": 7}, {}])
    assert (labels.model_labelled.tolist(), labels.scores.tolist()) == ([True, False], [0.75, 1])
    assert (labels.photo_attributes, labels.orientation) == ({"camera": "a"}, 1)
    assert cache[2].digest.hex().startswith("afcda1d3") and cache[2].source_bytes == 1820
    np.testing.assert_array_equal(labels.polygons[0], rect(7.1, 4, 70, 20.3))


def test_level_words_get_the_targets_that_version_1_gave(version_1):
    cached = mt.open_cache(version_1)[2]
    fresh = mt.make_targets(cached.polygons, cached.size, cached.ignore)
    for name in ("center_mask", "text_mask", "valid_mask", "centers", "pmd", "rays"):
        np.testing.assert_allclose(getattr(fresh, name), getattr(cached.targets, name), atol=1e-4)


def test_build_brings_a_version_1_cache_up_to_date_without_its_photos(version_1):
    old = mt.open_cache(version_1)
    before = [plain([c.image, c.polygons, c.texts, c.targets, c.characters]) for c in old]
    assert old.version == 1 and old.labels(0).classes == ["", ""]
    mt.build_cache(version_1, version_1, workers=1)
    new = mt.open_cache(version_1)
    assert (new.version, new.settings, new.splits, new.verify()) == (
        2,
        old.settings,
        old.splits,
        [],
    )
    assert [plain([c.image, c.polygons, c.texts, c.targets, c.characters]) for c in new] == before


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_no_place_or_absolute_path_is_kept(cli, tmp_path, monkeypatch, options):
    (home := tmp_path / "private-folder").mkdir()
    monkeypatch.chdir(home)
    exif = PIL.Image.Exif()
    exif[0x010E], exif.get_ifd(0x8825)[2] = "SECRET", (51.0, 30.0, 1.0)
    Path("set").mkdir()
    for name in ("a", "unlabelled"):
        photo = PIL.Image.fromarray(picture(1))
        photo.save(f"set/{name}.jpg", exif=exif, xmp=b"SECRET", comment="SECRET", **options)
    with Path("set/a.jpg").open("ab") as stream:
        stream.write(b"\xff\xd8 a second picture, SECRET \xff\xd9")
    for name in ("a", "broken", "missing"):
        Path(f"set/gt_{name}.txt").write_text("1,1,50,1,50,20,1,20,word")
    Path("set/broken.jpg").write_bytes(b"no photo")
    assert cli("build", "set", "--out", tmp_path / "c", "--short-side", 60, "--skip-bad").code == 0
    assert cli("check", "set", "--html", "r.html").code == 1
    stored = b"".join([*files(tmp_path / "c").values(), Path("r.html").read_bytes()])
    assert not any(word in stored for word in (b"SECRET", b"Exif", b"private-folder"))
    cache = mt.open_cache(tmp_path / "c")
    np.testing.assert_array_equal(cache[0].image, mt.read_image("set/a.jpg"))
    assert cache.labels("a").image_path == home / "set/a.jpg"
