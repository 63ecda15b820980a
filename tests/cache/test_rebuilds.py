"""Only what changed is redone, and nothing that changed is missed."""

import os
from dataclasses import replace

import numpy as np
import pytest
from cache.kit import build, everything, files, make_samples, moved

import mt_labels as mt
from mt_labels.cache import job


def redone(samples, out, **options):
    """How many photos and targets a rebuild makes. It must give the very files of a first build."""
    summary = build(samples, out, **options)
    fresh = out.with_name(f"fresh-{len(list(out.parent.iterdir()))}")
    build(samples, fresh, **options)
    assert files(out) == files(fresh)
    return summary.photos_made, summary.targets_made


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, (0, 0)),
        ({"mu": 0.3}, (0, 12)),
        ({"stride": 2}, (0, 12)),
        ({"short_side": 50}, (12, 12)),
        ({"val_share": 0.5}, (0, 0)),
    ],
)
def test_settings(samples, out, options, expected):
    build(samples, out)
    assert redone(samples, out, **options) == expected


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"texts": ["other", "###"]}, (0, 0)),
        ({"ignore": np.array([True, True])}, (0, 1)),
        ({"marks": ["", "*"]}, (0, 0)),
        ({"lines": [4, 5]}, (0, 0)),
        ({"classes": ["a", "b"]}, (0, 0)),
        ({"attributes": [{"id": 9}, {}]}, (0, 0)),
        ({"upright": True}, (1, 0)),
        ({"split": "val"}, (0, 0)),
    ],
)
def test_each_field_of_a_label(samples, out, change, expected):
    build(samples, out)
    samples[4] = replace(samples[4], **change)
    assert redone(samples, out) == expected


def test_scattered_tiny_edits(samples, out):
    build(samples, out)
    samples[::4] = [moved(sample, 1e-9) for sample in samples[::4]]
    assert redone(samples, out) == (0, 3)


def test_a_photo_with_the_same_size_and_date(samples, out):
    path = samples[3].image_path
    first, second = path.read_bytes(), samples[4].image_path.read_bytes()[:-2] + b"\0\xff\xd9"
    length = max(len(first), len(second))
    path.write_bytes(first.ljust(length, b"\0"))
    build(samples, out)
    before = path.stat()
    path.write_bytes(second.ljust(length, b"\0"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert redone(samples, out) == (1, 0)
    cache = mt.open_cache(out)
    np.testing.assert_array_equal(cache[3].image, cache[4].image)


@pytest.mark.parametrize(
    ("version", "expected"), [("TARGETS_VERSION", (0, 12)), ("PHOTOS_VERSION", (12, 0))]
)
def test_a_new_algorithm(samples, out, monkeypatch, version, expected):
    build(samples, out)
    monkeypatch.setattr(job, version, 1000)
    assert redone(samples, out) == expected


def test_removing_or_adding_a_photo_keeps_most_parts(tmp_path, out):
    samples = make_samples(tmp_path / "photos", 60)
    build(samples, out)
    whole = set((out / "parts").iterdir())
    for gone in (0, 1, 17, 30, 31, 59):
        summary = build(samples[:gone] + samples[gone + 1 :], out)
        assert (summary.photos_made, summary.targets_made) == (0, 0)
        assert len(whole & set((out / "parts").iterdir())) > 0.6 * len(whole)
        assert build(samples, out).photos_made == 1


def test_a_build_that_stops_on_a_bad_photo_keeps_its_work(samples, out):
    samples[0].image_path.write_bytes(b"no photo")
    with pytest.raises(mt.LabelError):
        build(samples, out)
    with pytest.raises(mt.CacheError, match="has not finished"):
        mt.open_cache(out)
    assert redone(samples, out, skip_bad=True)[0] < 8


def test_an_open_reader_gets_old_data_or_is_told(samples, out):
    build(samples, out)
    cache = mt.open_cache(out)
    before = [everything(cached) for cached in cache]
    build([moved(samples[0]), *samples[1:]], out)
    assert everything(cache[11]) == before[11]
    with pytest.raises(mt.CacheError, match="rebuilt after it was opened"):
        everything(cache[0])
    with pytest.raises(mt.CacheError, match="rebuilt while"):
        cache.verify()


def test_one_annotation_deleted_from_a_coco_file_redoes_one_photo(samples, out, tmp_path):
    file = tmp_path / "labels.json"
    mt.write_dataset([replace(sample, split=None) for sample in samples], file, "coco")
    build(file, out)
    lines = file.read_text().split("\n")
    del lines[next(row for row, line in enumerate(lines) if "image_id" in line)]
    file.write_text("\n".join(lines))
    assert redone(file, out) == (0, 1)
