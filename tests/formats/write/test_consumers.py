"""Conversions, loaded by the tools that they are for."""

import cv2
import numpy as np
import PIL.Image
import pytest
import shapely
from formats.label_examples import rect
from formats.write import consumers
from formats.write.consumers import LOADERS, picture

import mt_labels as mt

INK = rect(16, 8, 80, 32)


def inked_photo(path, orientation=1):
    pixels = np.full((96, 160, 3), 255, np.uint8)
    pixels[8:32, 16:80] = 0
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    path.parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(pixels).save(path, exif=exif, quality=95)
    return path


def ink_in(seen):
    rows, columns = np.nonzero(seen.mean(axis=2) < 128)
    return [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]


def bounds(outline):
    return pytest.approx([*np.min(outline, axis=0), *np.max(outline, axis=0)], abs=0.01)


@pytest.fixture
def turned(tmp_path):
    """A word on photos of every EXIF orientation."""
    names = [(f"turn{turn}.jpg", turn) for turn in range(1, 9)] + [("png.png", 6), ("webp.webp", 8)]
    photos = [inked_photo(tmp_path / "set" / name, turn) for name, turn in names]
    return [mt.Sample(photo.stem, [INK], ["OPEN"], image_path=photo) for photo in photos]


@pytest.mark.parametrize("format", LOADERS)
def test_boxes_lie_on_the_ink_under_every_exif_turn(turned, tmp_path, format):
    before = [sample.image_path.read_bytes() for sample in turned]
    mt.write_dataset(turned, tmp_path / "out", format, copy_photos=True)
    loaded = list(LOADERS[format](tmp_path / "out"))
    assert len(loaded) == len(turned)
    for _, seen, (outline,) in loaded:
        assert ink_in(seen) == bounds(outline)
    assert before == [sample.image_path.read_bytes() for sample in turned]


@pytest.mark.parametrize("format", ["coco", "doctr", "icdar", "mmocr", "paddleocr", "yolo"])
def test_a_trainers_copies_look_the_same_with_and_without_exif(turned, tmp_path, format):
    written = mt.write_dataset(turned, tmp_path / "out", format, copy_photos=True)
    assert any("EXIF" in note and ": 9 (" in note for note in written.notes)
    read = mt.read_dataset(tmp_path / "out")
    assert len(read) == len(turned)
    for sample in read:
        stored = picture(sample.image_path, turned=False)
        np.testing.assert_array_equal(stored, picture(sample.image_path))
        assert ink_in(stored) == bounds(sample.polygons[0])
    upright = format not in ("icdar", "mmocr")
    expected = [64, 16, 88, 80] if upright else [16, 8, 80, 32]
    assert expected == bounds(read["turn6"].polygons[0])


@pytest.mark.parametrize("format", ["coco", "icdar", "mmocr"])
def test_copied_detections_still_score_against_the_originals(turned, tmp_path, format):
    found = [sample.with_detections([INK], np.array([0.9])) for sample in turned]
    mt.write_dataset(found, tmp_path / "out", format, copy_photos=True)
    for sample in mt.read_dataset(tmp_path / "out", detections=True, truth=turned):
        np.testing.assert_allclose(sample.polygons[0], INK)
    np.testing.assert_array_equal(
        picture(tmp_path / "out/images/turn6.jpg"), picture(turned[5].image_path, turned=False)
    )


def test_doctr_finds_photos_that_are_not_copied(turned, tmp_path):
    written = mt.write_dataset(turned, tmp_path / "out", "doctr")
    assert any("EXIF" in line for line in written.advice)
    for sample in mt.read_dataset(tmp_path / "out"):
        assert sample.upright
        assert ink_in(picture(sample.image_path)) == bounds(sample.polygons[0])
    loaded = list(consumers.doctr(tmp_path / "out"))
    assert len(loaded) == len(turned)
    assert all(ink_in(seen) == bounds(outline) for _, seen, (outline,) in loaded)


@pytest.mark.parametrize("format", LOADERS)
def test_awkward_labels_load(tmp_path, format):
    curve = [(16, 8), (48, 10), (80, 8), (80, 32), (48, 30), (16, 32)]
    odd = [[(90, 80)], [(90, 50), (120, 60)], [], rect(140, 60, 190, 120), rect(200, 5, 240, 9)]
    labels = {
        "empty": ([], []),
        "ignored": ([INK], [True]),
        "odd": ([curve, *odd], [False] * 6),
        "odd but ignored": ([curve, *odd], [False] + [True] * 5),
    }
    samples = [
        mt.Sample(name, shapes, ignore=ignore, image_path=inked_photo(tmp_path / f"set/{name}.jpg"))
        for name, (shapes, ignore) in labels.items()
    ]
    mt.write_dataset(samples, tmp_path / "out", format, copy_photos=True)
    loaded = {name: rest for name, *rest in LOADERS[format](tmp_path / "out")}
    assert len(loaded) == (2 if format == "doctr" else 4)
    seen, (outline,) = loaded["odd but ignored"]
    assert ink_in(seen) == bounds(outline)
    assert any(ink_in(seen) == bounds(each) for each in loaded["odd"][1] if len(each))


def colour_under(seen, outline):
    """The mean colour of the pixels that are well inside, which no turn of the picture changes."""
    mask = np.zeros(seen.shape[:2], np.uint8)
    cv2.fillPoly(mask, [np.round((np.asarray(outline) - 0.5) * 16).astype(np.int32)], 1, shift=4)
    return cv2.mean(np.ascontiguousarray(seen), mask)[:3]


def check_on_the_text(samples, out, format):
    """Each outline that the tool loads covers the same pixels as one that the authors drew."""
    mt.write_dataset(samples, out, format, copy_photos=True)
    by_name, checked = {sample.name: sample for sample in samples}, 0
    for name, seen, outlines in LOADERS[format](out):
        sample = by_name.pop(name)
        stored, cared = picture(sample.image_path, turned=False), sample.select(~sample.ignore)
        assert len(outlines) == len(cared.polygons)
        shapes = [shapely.MultiPoint(outline).convex_hull for outline in outlines]
        for polygon in cared.polygons:
            drawn = shapely.MultiPoint(polygon).convex_hull
            if format == "doctr" and len(polygon) != 4:
                # Two rectangles can be the smallest, so the loaded one is taken if it fits.
                least = drawn.minimum_rotated_rectangle
                around = (s for s in shapes if s.buffer(0.01).covers(drawn))
                drawn = next((s for s in around if s.area < least.area + 0.5), least)
                polygon = shapely.get_coordinates(drawn)
            if drawn.area > 400 and drawn.within(shapely.box(0, 0, *stored.shape[1::-1])):
                like = [
                    o
                    for o, s in zip(outlines, shapes, strict=True)
                    if abs(s.area / drawn.area - 1) < 0.02
                ]
                colours = np.array([colour_under(seen, outline) for outline in like])
                assert np.abs(colours - colour_under(stored, polygon)).max(axis=1).min() < 6, name
                checked += 1
    assert all(format == "doctr" and sample.ignore.all() for sample in by_name.values())
    return checked


@pytest.mark.parametrize("format", LOADERS)
@pytest.mark.parametrize("benchmark", ["total-text", "icdar2015", "msra-td500"])
def test_benchmarks_load_with_their_boxes_on_the_text(data, tmp_path, benchmark, format):
    dataset = mt.read_dataset(data / benchmark)
    samples = {sample.name: sample for sample in dataset[:: len(dataset) // 7]}
    for is_awkward in (
        lambda s: s.orientation != 1,
        lambda s: s.ignore.all(),
        lambda s: any(len(polygon) < 3 for polygon in s.polygons),
        lambda s: any((polygon > s.size[::-1]).any() for polygon in s.polygons),
    ):
        samples |= {sample.name: sample for sample in list(filter(is_awkward, dataset))[:2]}
    assert check_on_the_text(list(samples.values()), tmp_path / "out", format) > 4
