from itertools import combinations
from pathlib import Path

import cv2
import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

import mt_labels as mt
from mt_labels.io import fonts
from mt_labels.io.images import encode_image
from mt_labels.synth import load_materials, make_scene, paint, scene, write_scenes


@pytest.fixture
def font_file(tmp_path):
    path = tmp_path / "fonts" / "Plain.TTF"
    path.parent.mkdir()
    path.write_bytes(fonts._face(None, 10).font_bytes)
    return path


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in Path(folder).rglob("*") if p.is_file()}


@given(st.integers(0, 2**64), st.sampled_from([64, 200, (90, 700), (500, 130), 512]))
def test_words_are_whole_and_apart_and_hold_their_characters(seed, size):
    image, sample = make_scene(seed, size)
    assert image.shape == (*sample.size, 3) and image.dtype == np.uint8
    words = [shapely.Polygon(polygon) for polygon in sample.polygons]
    frame = shapely.box(0, 0, *sample.size[::-1])
    assert words and all(word.is_valid and frame.contains(word) for word in words)
    assert not any(one.intersects(other) for one, other in combinations(words, 2))
    characters = sample.characters
    assert "".join(characters.texts) == "".join(sample.texts) and not characters.mined.any()
    for polygon, word in zip(characters.polygons, characters.words, strict=True):
        assert words[word].contains(shapely.Polygon(polygon))


@settings(max_examples=20)
@given(st.integers(0, 10**6))
def test_character_polygons_hold_all_the_ink_and_touch_it_on_every_side(seed):
    def only_ink(rng, window, ink, sources, size):
        window |= cv2.remap(ink, *sources, cv2.INTER_LINEAR)[..., None]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scene, "background", lambda rng, size, _: np.zeros((*size, 3), np.uint8))
        patch.setattr(scene, "paint_sign", only_ink)
        patch.setattr(scene, "photograph", lambda rng, image: image)
        image, sample = make_scene(seed, 320)

    def pixels(level):
        return shapely.points(np.argwhere(image[..., 0] > level)[:, ::-1] + 0.5)

    glyphs = shapely.STRtree([shapely.Polygon(p) for p in sample.characters.polygons])
    assert glyphs.query_nearest(pixels(127), return_distance=True)[1].max() < 0.75
    ink = shapely.STRtree(pixels(30))
    for polygon in sample.characters.polygons:
        half = len(polygon) // 2
        sides = polygon[:half], polygon[half - 1 : half + 1], polygon[half:], polygon[[-1, 0]]
        gaps = ink.query_nearest([shapely.LineString(s) for s in sides], return_distance=True)[1]
        assert gaps.max() < 1.25


def test_scenes_are_varied():
    samples = [make_scene(5, 256, index=index)[1] for index in range(40)]
    words = [polygon for sample in samples for polygon in sample.polygons]
    texts = [text for sample in samples for text in sample.texts]
    angles = np.degrees([np.arctan2(*(w[1] - w[0])[::-1]) for w in words if len(w) == 4])
    assert sum(len(word) > 4 for word in words) > 10
    assert (abs(angles) < 5).sum() > 10 and (abs(angles) > 20).sum() > 5
    for kind in (str.isupper, str.islower, str.istitle, str.isdigit):
        assert any(map(kind, texts))


def test_series_share_no_scenes():
    pairs = [(seed, index) for seed in (0, 1, 2, 2**32) for index in (0, 1, 2)]
    scenes = [make_scene(seed, 64, index=index) for seed, index in pairs]
    assert len({image.tobytes() for image, _ in scenes}) == len({s.name for _, s in scenes}) == 12


@given(st.integers(0, 255), st.integers(0, 255), st.integers(0, 1000))
def test_letters_stand_out_from_their_background(one, other, seed):
    darkest, lightest = sorted((one, other))
    colour = paint._contrasting(np.random.default_rng(seed), darkest, lightest)
    if colour is None:
        assert darkest <= 70 and lightest >= 185
    else:
        luma = int(cv2.cvtColor(colour[None, None], cv2.COLOR_RGB2GRAY)[0, 0])
        assert luma <= darkest - 69 or luma >= lightest + 69


def test_the_bytes_do_not_depend_on_the_workers(tmp_path):
    for workers in (1, 2):
        write_scenes(tmp_path / str(workers), 80, seed=3, size=64, workers=workers)
    assert contents(tmp_path / "1") == contents(tmp_path / "2")


def test_the_folder_reads_back_and_a_second_run_replaces_it(cli):
    assert cli("synth", "--out", "s", "--count", 5, "--size", 128).code == 0
    report = cli("synth", "--out", "s", "--count", 2, "--seed", 7, "--size", "200x100", "--json")
    data = mt.read_dataset("s")
    assert len(data) == report.json["scenes"] == 2 and not data.unlabelled
    for index, read in enumerate(data):
        made = make_scene(7, (100, 200), index=index)[1]
        assert mt.read_image(read.image_path).shape == (100, 200, 3)
        assert list(read.texts) == made.texts
        assert list(read.characters.texts) == made.characters.texts
        assert list(read.characters.words) == list(made.characters.words)
        np.testing.assert_allclose(np.vstack(read.polygons), np.vstack(made.polygons))


def test_words_too_long_for_the_scene_are_reported(cli):
    Path("long.txt").write_text("W" * 40)
    report = cli("synth", "--words", "long.txt", "--size", 64, "--count", 2, "--json").json
    assert report["words"] == 0 and "2 scenes have no text" in report["notes"][0]


def test_a_folder_of_other_things_is_left_alone(cli, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "annotations.json").write_text("precious")
    result = cli("synth", "--out", "mine", "--count", 1)
    assert result.code == 2 and "--out" in result.err
    assert contents("mine") == {Path("annotations.json"): b"precious"}


def test_own_words_fonts_and_backgrounds(tmp_path, font_file):
    (font_file.parent / "broken.otf").write_bytes(b"not a font")
    (tmp_path / "red.png").write_bytes(encode_image(np.full((9, 30, 3), (200, 0, 0), np.uint8)))
    words = tmp_path / "words.txt"
    words.write_text("\ufeffMcCoy  7up\r\n\r\n東京\r\nשלום\r\n", "utf-8")
    materials = load_materials(fonts=font_file.parent, backgrounds=tmp_path, words=words)
    assert materials.words == ("McCoy", "7up") and len(materials.fonts) == 1
    assert all(name in " ".join(materials.notes) for name in ("broken.otf", "東京", "שלום"))
    image, sample = make_scene(0, 400, materials=materials)
    assert set(sample.texts) == {"McCoy", "7up"}
    red, green, blue = np.median(image, (0, 1))
    assert red > 150 and max(green, blue) < 20


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        (str, fonts.Font(Path("f"))),
        (str.upper, fonts.Font(Path("f"), capitals_only=True)),
        (lambda letter: "#%&*+=@?<>"[ord(letter) % 10], None),
    ],
)
def test_fonts_are_judged_by_what_they_draw(monkeypatch, keys, expected):
    real = fonts.glyph
    monkeypatch.setattr(fonts, "_has", lambda path, letter: True)
    monkeypatch.setattr(fonts, "glyph", lambda p, size, c: real(None, size, keys(c) if p else c))
    assert fonts.open_font(Path("f")) == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--size", "10"], "from 64 to 4096"),
        (["--size", "big"], "640x480"),
        (["--fonts", "nowhere"], "no such file or folder"),
        (["--fonts", "."], "no fonts"),
        (["--fonts", "empty.txt"], "none of the words"),
        (["--backgrounds", "empty.txt"], "not a photo"),
        (["--words", "empty.txt"], "no words"),
        (["--words", "latin.txt"], "UTF-8"),
        (["--words", "kanji.txt"], "--fonts"),
    ],
)
def test_mistakes_are_named_before_anything_is_written(cli, arguments, message):
    Path("empty.txt").write_text("\n")
    Path("latin.txt").write_bytes(b"caf\xe9")
    Path("kanji.txt").write_text("東京", "utf-8")
    result = cli("synth", *arguments)
    assert result.code == 2 and message in result.err and not Path("scenes").exists()
