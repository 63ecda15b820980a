import gzip
import json
import re
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from formats.label_examples import BLUR, EXAMPLES, WORD
from hypothesis import given, settings
from hypothesis import strategies as st

import mt_labels as mt
from mt_labels.formats.near_photo import find_labels

SAVED = {
    "clean": lambda name, text: (name, text),
    "bom": lambda name, text: (name, "\ufeff" + text),
    "crlf": lambda name, text: (name, text.replace("\n", "\r\n")),
    "cr": lambda name, text: (name, text.replace("\n", "\r")),
    "blank lines": lambda name, text: (name, "\n \n" + text.replace("\n", "\n\n") + "\n\n"),
    "spaces": lambda name, text: (name, "  " + text.replace("\n", " \t\n  ")),
    "upper case": lambda name, text: (re.sub(r"\.\w+$", lambda m: m[0].upper(), name), text),
    "gzipped": lambda name, text: (f"{name}.gz", gzip.compress(text.encode())),
}


def check(dataset, example):
    format = EXAMPLES[example][0]
    (sample,) = dataset
    assert (dataset.format, sample.name, sample.size) == (format, "a", (100, 200))
    np.testing.assert_allclose(sample.polygons, [WORD, BLUR])
    assert sample.texts[0] == ("" if format in ("msra-td500", "doctr", "yolo", "dota") else "Café")
    assert sample.ignore.tolist() == [False, format != "yolo"] == list(map(bool, sample.marks))
    assert sample.lines[0] > 0
    assert sample.image_path.name.lower() == "a.jpg"


@pytest.mark.parametrize("example", EXAMPLES)
def test_every_way_of_saving_reads_the_same(tree, example):
    for way, save in SAVED.items():
        name, text = save(*EXAMPLES[example][1:])
        folder = tree({name: text, "a.JPG" if way == "upper case" else "a.jpg": (200, 100)}, way)
        check(mt.read_dataset(folder), example)


@pytest.mark.parametrize("example", EXAMPLES)
def test_a_file_a_zip_and_a_named_format_read_the_same(tree, tmp_path, example):
    format, name, text = EXAMPLES[example]
    litter = {f"__MACOSX/._{name}": b"\0\5\26\7", "README.txt": "Our photos."}
    folder = tree({f"labels/{name}": text, "my photos/day 1/a.jpg": (200, 100), **litter})
    check(mt.read_dataset(folder / "labels" / name), example)
    check(mt.read_dataset(folder, format), example)
    check(mt.read_dataset(shutil.make_archive(tmp_path / "all", "zip", folder)), example)
    assert find_labels(folder / "my photos/day 1/a.jpg").label_path.endswith(name)


_JUNK = [
    None,
    -1,
    0,
    1e300,
    10**400,
    "",
    "x",
    [],
    {},
    [[]],
    [None],
    {"x": 1},
    True,
    [[1]],
    [1, 2, 3],
]
_SCRAPS = [
    b"",
    b",",
    b"\n",
    b"nan",
    b"-1e99",
    b'"',
    b"[",
    b"}",
    b"\xff",
    b"\0",
    b" ",
    b"#",
    b"<",
    b"9" * 30,
]


def mutate_value(node, data):
    if not isinstance(node, dict | list) or not node or data.draw(st.integers(0, 5)) == 5:
        return data.draw(st.sampled_from(_JUNK))
    key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
    if data.draw(st.integers(0, 7)) == 7:
        del node[key]
    else:
        node[key] = mutate_value(node[key], data)
    return node


@pytest.mark.parametrize("example", EXAMPLES)
@settings(max_examples=30)
@given(data=st.data())
def test_a_mutated_file_gives_a_result_or_a_located_message(tree, example, data):
    _, name, text = EXAMPLES[example]
    if ".json" in name and data.draw(st.booleans()):
        content = json.dumps(mutate_value(json.loads(text), data)).encode()
    else:
        content = text.encode()
        for _ in range(data.draw(st.integers(1, 3))):
            start = data.draw(st.integers(0, len(content)))
            stop = start + data.draw(st.sampled_from([0, 1, 2, 9, 999]))
            content = content[:start] + data.draw(st.sampled_from(_SCRAPS)) + content[stop:]
    folder = tree({name: content, "a.jpg": (200, 100)})
    try:
        dataset = mt.read_dataset(folder / name)
    except mt.InputError as error:
        assert name in str(error)
    else:
        assert all(np.isfinite(p).all() and p.shape[1] == 2 for s in dataset for p in s.polygons)


def test_bombs_are_refused(tree, tmp_path):
    entities = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(12))
    xml = f'<!DOCTYPE a [<!ENTITY e0 "ha">{entities}]>\n<annotations>&e12;</annotations>'
    with pytest.raises(mt.LabelError, match=r"a\.xml:1: XML entities are refused"):
        mt.read_dataset(tree({"a.xml": xml}))
    with pytest.raises(mt.LabelError, match=r"deep\.json"):
        mt.read_dataset(tree({"deep.json": '{"images": ' + "[" * 100_000}, "deep"))
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("gt_a.txt", "\n" * 1000)
        archive.infolist()[0].file_size = 10**9
    with pytest.raises(mt.InputError, match="zip bomb"):
        mt.read_dataset(tmp_path / "bomb.zip")
    with gzip.open(tmp_path / "gt_a.txt.gz", "wb") as stream:
        stream.write(b"1,1,9,1,9,9,1,9,w\n")
        for _ in range(101):
            stream.write(b"\n" * 10**6)
    with pytest.raises(mt.LabelError, match="zip bomb"):
        mt.read_dataset(tmp_path / "gt_a.txt.gz")
    Path(tmp_path / "cut.zip").write_bytes(b"PK\3\4 and no more")
    with pytest.raises(mt.InputError, match="damaged"):
        mt.read_dataset(tmp_path / "cut.zip")
