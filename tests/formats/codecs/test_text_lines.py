import numpy as np
import pytest
from formats.label_examples import WORD, commas, paddle, rect

import mt_labels as mt

QUAD = "10,10,90,10,90,30,10,30"
HEXAGON = "10,10,50,5,90,10,90,30,50,25,10,30"


@pytest.fixture
def read(tree):
    return lambda text, name="gt_a.txt", **options: mt.read_dataset(tree({name: text}), **options)[
        0
    ]


@pytest.mark.parametrize("text", ["1,250", "12,50", "1885", "1,000,000", "3,5 km", "a, b", "nan"])
def test_the_set_decides_where_the_text_starts(tree, text):
    folder = tree({"gt_1.txt": f"{QUAD},{text}", "gt_2.txt": f"{QUAD},word"})
    for source in (folder, folder / "gt_1.txt"):
        sample = mt.read_dataset(source)[0]
        assert (sample.polygons[0].tolist(), sample.texts) == (rect(10, 10, 90, 30), [text])


def test_polygons_of_any_length_keep_numeric_texts(read):
    sample = read(f"{HEXAGON},word\n{QUAD},word\n{HEXAGON},1885\n{HEXAGON}\n{HEXAGON},1,950\n")
    assert list(map(len, sample.polygons)) == [6, 4, 6, 6, 6]
    assert sample.texts == ["word", "word", "1885", "", "1,950"]
    assert not sample.ignore.any()


def test_the_format_overrules_the_set(read):
    lines = f"{QUAD},word\n{QUAD},5,20"
    assert read(lines).texts[1] == "5,20"
    assert len(read(lines, format="polygons").polygons[1]) == 5
    assert read(f"{QUAD},5,20", format="icdar2015").texts == ["5,20"]


def test_a_script_column_must_be_on_every_line(read):
    assert read(f"{QUAD},Latin,one\n{QUAD},Arabic,1,250").texts == ["one", "1,250"]
    assert read(f"{QUAD},Latin,one\n{QUAD},two").texts == ["Latin,one", "two"]


def test_bom_crlf_and_an_empty_line(read):
    sample = read("\ufeff5,5,45,5,45,25,5,25,###\r\n\r\n")
    assert (sample.polygons[0][0, 0], sample.ignore.tolist(), sample.marks) == (5, [True], ["###"])


@pytest.mark.parametrize("separator", [";", "\t", " ", ", "])
def test_other_separators_a_header_and_empty_rows(read, separator):
    lines = f"x1,y1,x2,y2,x3,y3,x4,y4,text\n{QUAD},two words\n,,,,\n".replace(",", separator)
    sample = read(lines)
    assert (sample.polygons[0].tolist(), sample.texts) == (rect(10, 10, 90, 30), ["two words"])
    assert sample.lines == [2]


def test_cells_as_spreadsheets_pad_and_quote_them(read):
    sample = read(f"{QUAD},word,,,,\n{QUAD},###,,,,\n{HEXAGON},wide")
    assert (sample.texts, sample.ignore.tolist()) == (["word", "###", "wide"], [False, True, False])
    assert read(f"{QUAD},Dear,\n{QUAD},Sir").texts == ["Dear,", "Sir"]
    assert read('"' + f"{QUAD},Latin,word".replace(",", '","') + '"').texts == ["word"]


def test_ctw1500_offsets(read):
    offsets = "0,0,10,0,20,0,30,0,40,0,50,0,60,0,60,20,50,20,40,20,30,20,20,20,10,20,0,20"
    (polygon,) = read(f"100,50,160,70,{offsets}").polygons
    assert (len(polygon), polygon[[0, 6, 7, 13]].tolist()) == (14, rect(100, 50, 160, 70))


def test_sixteen_bare_points_are_no_offsets(read):
    angles = np.linspace(0, 6, 16)
    points = np.round(np.c_[200 + 80 * np.cos(angles), 90 + 30 * np.sin(angles)]).tolist()
    assert read(commas(points), detections=True).polygons[0].tolist() == points


def test_total_text_wraps_and_quotes(read):
    sample = read(
        "x: [[ 10  60  60\n 10]], y: [[ 5  5 25 25]], ornt: [u'h'], transcriptions: [u\"JO'S\"]\n"
        "x: [[7]], y: [[8]], ornt: [], transcriptions: []"
    )
    assert [p.tolist() for p in sample.polygons] == [rect(10, 5, 60, 25), [[7, 8]]]
    assert (sample.texts, sample.lines) == (["JO'S", ""], [1, 3])


def test_msra_turns_about_the_centre(read):
    sample = read("0 1 100 150 200 40 1.570796", "a.gt")
    np.testing.assert_allclose(
        np.roll(sample.polygons[0], 1, 0), rect(180, 70, 220, 270), atol=1e-3
    )
    assert sample.marks == ["difficult"]


def test_a_valid_quad_keeps_its_order(read):
    assert (
        commas(read("50,0,80,30,30,80,0,50,w").polygons[0].astype(int)) == "50,0,80,30,30,80,0,50"
    )


def test_paddle_with_a_space_for_the_tab(read):
    sample = read(paddle("my photos/a b.jpg").replace("\t", " "), "Label.txt")
    assert (sample.name, sample.polygons[0].tolist()) == ("a b", WORD)


def test_paddle_marks_are_told_apart(read):
    items = ('"transcription": "###"', '"transcription": "*"', '"difficult": true', '"x": 0')
    line = ", ".join(f'{{{item}, "points": {WORD}}}' for item in items)
    assert read(f"a.jpg\t[{line}]", "Label.txt").marks == ["###", "*", "", ""]


def test_a_broken_paddle_line_costs_only_its_photo(tree):
    lines = paddle("a.jpg") + "oops\n" + paddle("b.jpg")[:-9] + "\n" + paddle("c.jpg")
    dataset = mt.read_dataset(tree({"Label.txt": lines}), skip_bad=True)
    assert [s.name for s in dataset] == ["a", "c"]
    assert [p.line for p in dataset.problems] == [2, 3]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("10,10,9O,10,90,30,10,30,typo", "9O"),
        ("10,10,90,10,90,30,1O,30,typo", "1O"),
        ("10,10,90,10,90,30,10,3O,typo", "3O"),
        ("10,10,90,10,90,30,10,short", "7 numbers"),
        ("10,10,90,10,90,30", "6 numbers"),
        ("#DIV/0!,10,90,10,90,30,10,30,w", "#DIV"),
        ("not a label", "not a label"),
        ("10,10,90,10,90,nan,10,30,w", "finite"),
        ("10,10,1e9,10,90,30,10,30,w", "1e6"),
        ("1,2," * 10_001 + "long", "10,000"),
    ],
    ids=lambda value: value[:30],
)
def test_every_bad_line_is_listed(tree, line, cause):
    text = f"{QUAD},fine\n{line}\n"
    folder = tree({"gt_1.txt": text, "gt_2.txt": f"{QUAD},fine", "gt_3.txt": "\n" + text})
    with pytest.raises(mt.LabelError, match="--skip-bad") as caught:
        mt.read_dataset(folder)
    assert [(p.photo, p.line) for p in caught.value.problems] == [("1", 2), ("3", 3)]
    assert cause in caught.value.problems[0].message
    assert [s.name for s in mt.read_dataset(folder, skip_bad=True)] == ["2"]


def test_too_many_instances(read):
    with pytest.raises(mt.LabelError, match="100,000 instances") as caught:
        read(f"{QUAD},w\n" * 100_050)
    assert len(caught.value.problems) == 1


def test_encodings_are_named_never_guessed(read):
    latin = f"{QUAD},one\n{QUAD},Café".encode("cp1252")
    with pytest.raises(mt.LabelError, match=r"gt_a\.txt:2: .*--encoding"):
        read(latin)
    assert read(latin, encoding="cp1252").texts[1] == "Café"
    wide = f"{QUAD},Café".encode("utf-16")
    with pytest.raises(mt.LabelError, match="--encoding"):
        read(wide)
    assert read(wide, encoding="utf-16").texts == ["Café"]
    with pytest.raises(mt.InputError, match="no text encoding"):
        read(latin, encoding="hex")


def test_scores_as_spreadsheets_save_them(read):
    assert read(f'{QUAD},"0.9"', "a.txt", detections=True).scores.tolist() == [0.9]
    sample = read("10,5;10;90;10;90;30;10;30;0,9", "a.txt", detections=True)
    assert (sample.polygons[0][0, 0], sample.scores[0]) == (10.5, 0.9)
    with pytest.raises(mt.LabelError, match=r"a\.txt:2: .*score"):
        read(f"{QUAD},0.9\n{QUAD},n/a", "a.txt", detections=True)


def test_detections_with_and_without_scores(read):
    scored = read(f"{QUAD},0.9\n{HEXAGON},1", "a.txt", detections=True)
    assert (scored.scores.tolist(), list(map(len, scored.polygons))) == ([0.9, 1], [4, 6])
    bare = read(f"{QUAD}\n{QUAD},1,950", "a.txt", detections=True, yx=True)
    assert bare.scores is None
    assert bare.polygons[1].tolist() == [[10, 10], [10, 90], [30, 90], [30, 10], [950, 1]]
    boxes = read("10 10 90 30 0.5", "a.txt", detections=True)
    assert (boxes.polygons[0].tolist(), boxes.scores[0]) == (rect(10, 10, 90, 30), 0.5)
    assert read(f"{QUAD},1885\n{QUAD},word", "a.txt", detections=True).scores is None
    with pytest.raises(mt.LabelError, match=r"a\.txt:3: .*score"):
        read(f"{QUAD},0.9\n{QUAD},0.8\n{QUAD}", "a.txt", detections=True)
