import cv2
import numpy as np
import PIL.Image
import pytest
from photos import box, form, save, scene

import mt_labels as mt


@pytest.mark.parametrize("suffix", [".png", ".webp", ".tif", ".gif"])
@pytest.mark.parametrize("ink", [0, 255])
def test_text_on_a_transparent_ground_shows(tmp_path, suffix, ink):
    pixels = np.full((40, 60, 4), (ink, ink, ink, 0), np.uint8)
    pixels[10:20, 10:50, 3] = 255
    image = mt.read_image(save(PIL.Image.fromarray(pixels), tmp_path / f"a{suffix}")).astype(int)
    assert abs(image[15, 30, 0] - ink) < 10 and abs(image[30, 30, 0] - (255 - ink)) < 10


@pytest.mark.parametrize("top", [255, 1023, 4095, 65535])
@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_deep_pictures_use_the_bits_that_they_have(tmp_path, top, name):
    ramp = np.tile(np.linspace(0, 0.9, 50), (20, 1))
    cv2.imwrite(str(tmp_path / name), (ramp * top).round().astype(np.uint16))
    np.testing.assert_allclose(mt.read_image(tmp_path / name)[..., 1], ramp * 255, atol=1)


@pytest.mark.parametrize("options", [{}, {"optimize": True}, {"progressive": True}])
@pytest.mark.parametrize("picture", [scene(1, (700, 600)), form(1)], ids=["scene", "form"])
def test_a_zeroed_jpeg_is_broken_and_a_blank_one_is_not(tmp_path, picture, options):
    blank = save(PIL.Image.new("RGB", (900, 900), "white"), tmp_path / "blank.jpg", **options)
    data = save(picture, tmp_path / "a.jpg", **options).read_bytes()
    (tmp_path / "a.jpg").write_bytes(data[: len(data) // 3].ljust(len(data) - 2, b"\0") + data[-2:])
    samples = [
        mt.Sample(p.stem, [box(10, 10, 90, 30)], image_path=p) for p in (tmp_path / "a.jpg", blank)
    ]
    assert [(f.kind, f.photo) for f in mt.check_dataset(samples).findings] == [
        ("broken-photo", "a")
    ]
    with pytest.raises(mt.LabelError, match="damaged"):
        mt.build_cache(samples, tmp_path / "c", workers=1)


def test_stray_bytes_that_cost_no_pixel_are_no_damage(tmp_path):
    data = save(scene(1, (640, 520)), tmp_path / "a.jpg").read_bytes()
    (tmp_path / "b.jpg").write_bytes(data[:-2] + b"\1" * 20 + data[-2:])
    np.testing.assert_array_equal(
        mt.read_image(tmp_path / "b.jpg"), mt.read_image(tmp_path / "a.jpg")
    )
    assert (
        mt.build_cache(
            mt.Sample("b", [], image_path=tmp_path / "b.jpg"), tmp_path / "c", short_side=520
        ).photos
        == 1
    )
