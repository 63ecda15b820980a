import io

import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest

from mt_labels.errors import InputError
from mt_labels.io.header import read_header
from mt_labels.io.images import (
    decode_image,
    fit_photo,
    fit_size,
    photo_size,
    read_image,
    rescale,
)


def saved(format="JPEG", mode="RGB", orientation=None, size=(20, 40), **options):
    """A photo with a red top left corner and a green bottom half."""
    pixels = np.zeros((*size, 3), np.uint8)
    pixels[: size[0] // 2, : size[1] // 2, 0] = pixels[size[0] // 2 :, :, 1] = 255
    if orientation:
        options["exif"] = PIL.Image.Exif()
        options["exif"][0x0112] = orientation
    stream = io.BytesIO()
    PIL.Image.fromarray(pixels).convert(mode).save(stream, format, quality=95, **options)
    return stream.getvalue()


def by_pillow(data, upright=False):
    image = PIL.Image.open(io.BytesIO(data))
    return np.asarray((PIL.ImageOps.exif_transpose(image) if upright else image).convert("RGB"))


def assert_alike(first, second):
    assert first.shape == second.shape
    assert np.abs(first.astype(int) - second).mean() < 9


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("upright", [False, True])
def test_exif_turns_only_upright_photos(tmp_path, format, orientation, upright):
    data, path = saved(format, orientation=orientation), tmp_path / "photo"
    path.write_bytes(data)
    expected = by_pillow(data, upright)
    assert photo_size(path, upright=upright) == expected.shape[:2]
    assert read_header(path).orientation == orientation
    assert_alike(read_image(path, upright=upright), expected)
    jpeg, original, size, *_ = fit_photo(data, 20, upright=upright)
    assert original == size == expected.shape[:2]
    # No tag is left that could make another decoder turn it.
    assert_alike(by_pillow(jpeg, upright=True), expected)


@pytest.mark.parametrize("orientation", [1, 3, 6])
@pytest.mark.parametrize("upright", [False, True])
def test_a_tiff_is_always_upright(tmp_path, orientation, upright):
    """Pillow and OpenCV both turn a TIFF as they read it, so no tool shows the stored pixels."""
    data, path = saved("PNG", orientation=orientation), tmp_path / "photo.tif"
    image = PIL.Image.open(io.BytesIO(data))
    image.save(path, exif=image.getexif())
    expected = by_pillow(data, upright=True)
    assert photo_size(path, upright=upright) == expected.shape[:2]
    assert_alike(read_image(path, upright=upright), expected)


@pytest.mark.parametrize(
    ("format", "mode"),
    [("JPEG", "L"), ("JPEG", "CMYK"), ("PNG", "P"), ("PNG", "RGBA"), ("BMP", "RGB"), ("GIF", "P")],
)
def test_other_kinds_of_photo_become_rgb(format, mode):
    data = saved(format, mode)
    assert_alike(decode_image(fit_photo(data, 20)[0]), by_pillow(data))


@pytest.mark.parametrize("size", [(800, 1600), (801, 1603), (10, 20)])
def test_resizing_keeps_edges_on_their_labels(size):
    jpeg, original, fitted, *_ = fit_photo(saved(size=size, subsampling=0), 100)
    assert (original, fitted) == (size, (100, 200))
    [[(x, y)]] = rescale([np.array([[size[1] // 2, size[0] // 2]])], original, fitted)
    red = decode_image(jpeg)[..., 0] / 254
    assert red[10].sum() == pytest.approx(x, abs=0.5)
    assert red[:, 10].sum() == pytest.approx(y, abs=0.5)


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"format": "PNG"}])
@pytest.mark.parametrize("short_side", [200, 50])
def test_truncated_photos_are_refused(options, short_side):
    data = saved(size=(200, 400), **options)
    for length in (0, 10, len(data) // 2, len(data) - 30):
        with pytest.raises(InputError, match="replace it"):
            fit_photo(data[:length], short_side)


def test_limits_are_named(tmp_path):
    header = bytearray(saved())
    place = header.index(b"\xff\xc0") + 5
    header[place : place + 4] = (20_000).to_bytes(2) * 2
    (tmp_path / "huge.jpg").write_bytes(header)
    with pytest.raises(InputError, match=r"huge.jpg: 20000 x 20000 is over the limit of 250 mega"):
        read_image(tmp_path / "huge.jpg")
    with pytest.raises(InputError, match="would be 640000 x 640"):
        fit_size((2, 2000), 640)


@pytest.mark.parametrize("exif", [b"Exif\0\0", b"Exif\0\0II", b"Exif\0\0II*\0\xff\xff\0\0"])
def test_a_broken_exif_block_turns_nothing(exif):
    assert fit_photo(saved(exif=exif), 20, upright=True)[1] == (20, 40)


def test_a_name_that_is_not_utf8(tmp_path):
    path = tmp_path / "caf\udce9.jpg"
    path.write_bytes(saved())
    assert read_image(path).shape == (20, 40, 3)
