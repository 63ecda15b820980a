import numpy as np
import PIL.Image
import pytest
from photos import form, save, scene

import mt_labels as mt
from mt_labels.copies import find_copies, nearest, print_of_file


def prints(*paths):
    return [print_of_file(path.stem, path) for path in paths]


@pytest.mark.parametrize("scale", [1, 0.7])
def test_copies_among_filled_forms_of_one_template(tmp_path, scale):
    def sample(picture, name, split):
        return mt.Sample(
            name.split(".")[0], [], split=split, image_path=save(picture, tmp_path / split / name)
        )

    samples = [sample(form(n), f"{n}.jpg", "train") for n in range(60)]
    size = round(500 * scale), round(650 * scale)
    samples += [sample(form(n).resize(size), f"t{n}.png", "test") for n in range(40, 70)]
    leaks = [f.samples for f in mt.check_dataset(samples).findings if f.kind == "leak"]
    assert [(a.name, b.name) for a, b in leaks] == [(f"t{n}", str(n)) for n in range(40, 60)]


def test_roboflow_variants_and_a_dropped_exif_tag(tmp_path):
    held = [save(scene(1), tmp_path / "a_jpg.rf.7fb7.jpg"), save(scene(2), tmp_path / "b.jpg", 6)]
    others = [
        save(scene(1).crop((10, 10, 90, 60)), tmp_path / "a_jpg.rf.52f1.jpg"),
        save(scene(3), tmp_path / "c_jpg.rf.52f1.jpg"),
        save(scene(2), tmp_path / "untagged.png"),
        save(scene(2).transpose(PIL.Image.ROTATE_270), tmp_path / "turned.png"),
    ]
    assert [copy[:2] for copy in find_copies(prints(*held), prints(*others))] == [
        (0, 0),
        (1, 2),
        (1, 3),
    ]


def test_a_long_series_is_found_whole_and_blank_pages_are_not(tmp_path):
    series = [save(scene(1), tmp_path / f"{q}.jpg", quality=q) for q in range(70, 95)]
    assert len(find_copies(prints(series[0]), prints(*series[1:]))) == 24
    blanks = [save(PIL.Image.new("L", (50, 50), 250 + n), tmp_path / f"{n}.png") for n in range(2)]
    assert find_copies(prints(blanks[0]), prints(blanks[1])) == []


def test_the_forest_finds_what_comparing_all_pairs_does(monkeypatch):
    random = np.random.default_rng(0)
    templates = random.normal(0, 300, (5, 128))[random.integers(5, size=4000)]
    points = (templates + random.normal(0, 5, (4000, 128))).astype(np.float32)
    queries = points[:1500] + random.normal(0, 1, (1500, 128)).astype(np.float32)
    exact = nearest.nearest(queries, points, 3)[:, 0]
    monkeypatch.setattr(nearest, "_EXACT_PAIRS", 0)
    assert exact.tolist() == list(range(1500))
    assert (nearest.nearest(queries, points, 3)[:, 0] == exact).mean() > 0.998
