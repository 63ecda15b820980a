import re

import numpy as np
import pytest
from formats.label_examples import WORD, alto, hocr, page_part, page_xml, rect, tesseract

import mt_labels as mt

LEFT, RIGHT = rect(20, 10, 60, 40), rect(70, 12, 120, 38)
STRINGS = (
    '<String ID="s1" HPOS="20" VPOS="10" WIDTH="40" HEIGHT="30" CONTENT="No" WC="0.9"/><SP/>'
    '<String HPOS="70" VPOS="12" WIDTH="50" HEIGHT="26" CONTENT="exit" WC="0.7"/>'
)
RESULT = {"input_path": "a.jpg", "rec_polys": [WORD], "rec_texts": ["No exit"], "rec_scores": [0.8]}
FUNSD_WORDS = [{"box": [20, 10, 60, 40], "text": "No"}, {"box": [70, 12, 120, 38], "text": "exit"}]
HIERTEXT_LINE = {
    "vertices": WORD,
    "text": "No exit",
    "words": [{"vertices": LEFT, "text": "No"}, {"vertices": RIGHT, "text": "exit"}],
}
# format: (file, content, the words' scores)
BOTH = {
    "page-xml": (
        "a.page.xml",
        page_xml(
            page_part(
                "TextLine",
                WORD,
                "No exit\n",
                page_part("Word", LEFT, "No") + page_part("Word", RIGHT, "exit"),
            )
        ),
        None,
    ),
    "alto": (
        "a.xml",
        alto(f'<TextLine HPOS="20" VPOS="10" WIDTH="100" HEIGHT="30">{STRINGS}</TextLine>'),
        [0.9, 0.7],
    ),
    "hocr": (
        "a.html",
        hocr(
            "<span class='ocr_header' title='bbox 20 10 120 40; baseline 0 -2'>\n"
            "<span class='ocrx_word' title='bbox 20 10 60 40; x_wconf 90'><em>No</em></span>\n"
            "<span class='ocrx_word' title='bbox 70 12 120 38;x_wconf 70'>\n"
            " <span class='ocrx_cinfo'>ex</span>\n <span class='ocrx_cinfo'>it</span>\n"
            " <span class='ocrx_cinfo' id='lstm_choices_1'><span>1</span></span></span></span>\n"
            "<span class='ocr_line' title='bbox 0 90 200 92'>"
            "<span class='ocrx_word' title='bbox 0 90 200 92; x_wconf 95'> </span></span>"
        ),
        [0.9, 0.7],
    ),
    "tesseract-tsv": (
        "a.tsv",
        tesseract(
            "4 1 1 1 1 0 20 10 100 30 -1 ",
            "5 1 1 1 1 1 20 10 40 30 90 No",
            "5 1 1 1 1 2 70 12 50 26 70.0 exit",
            "4 1 2 1 1 0 0 90 200 2 -1 ",
            "5 1 2 1 1 1 0 90 200 2 95 ",
        ),
        [0.9, 0.7],
    ),
    "paddleocr-result": (
        "a_res.json",
        RESULT
        | {
            "text_word": [["No", " ", "exit"]],
            "text_word_boxes": [[[20, 10, 60, 40], [60, 10, 70, 40], [70, 12, 120, 38]]],
        },
        [0.8, 0.8],
    ),
    "funsd": ("a.json", {"form": [{"id": 3, "label": "header", "words": FUNSD_WORDS}]}, None),
    "hiertext": (
        "gt.jsonl",
        {"annotations": [{"image_id": "a", "paragraphs": [{"lines": [HIERTEXT_LINE]}]}]},
        None,
    ),
}


@pytest.mark.parametrize("format", BOTH)
def test_words_are_the_default_and_lines_a_choice(tree, format):
    name, content, scores = BOTH[format]
    folder = tree({name: content, "a.jpg": (200, 100)})
    dataset = mt.read_dataset(folder)
    (words,), (lines,) = dataset, mt.read_dataset(folder, unit="line")
    assert (dataset.format, words.name, words.size) == (format, "a", (100, 200))
    assert ([p.tolist() for p in words.polygons], words.texts) == ([LEFT, RIGHT], ["No", "exit"])
    assert ([p.tolist() for p in lines.polygons], lines.texts) == ([WORD], ["No exit"])
    assert words.model_labelled.tolist() == [scores is not None] * 2
    if scores:
        np.testing.assert_allclose([*words.scores, *lines.scores], [*scores, 0.8])
    else:
        assert words.scores is lines.scores is None


@pytest.mark.parametrize("points", ["20 10 120 10 120 40 20 40", "20,10 120,10 120,40 20,40"])
@pytest.mark.parametrize("box", ["", 'HPOS="18" VPOS="8" WIDTH="110" HEIGHT="40"'])
def test_a_file_with_only_lines_is_read_as_lines(tree, points, box):
    shape = f'<Shape><Polygon POINTS="{points}"/></Shape>'
    line = f'<TextLine ID="l1">{shape}<String CONTENT="No exit" {box}/></TextLine>'
    dataset = mt.read_dataset(tree({"a.xml": alto(line)}))
    assert (dataset[0].polygons[0].tolist(), dataset[0].texts) == (WORD, ["No exit"])
    assert dataset[0].attributes[0] == {"id": "l1", "shape_type": "polygon"}
    assert dataset.notes == ["lines that have no outlined words are read as lines"]


def test_alto_in_tenths_of_millimetres_fills_the_photo(tree):
    line = '<TextLine><String HPOS="50" VPOS="25" WIDTH="250" HEIGHT="75" CONTENT="x"/></TextLine>'
    content = alto(line, "mm10", 'WIDTH="500" HEIGHT="250"')
    (sample,) = mt.read_dataset(tree({"a.xml": content, "a.png": (200, 100)}))
    np.testing.assert_allclose(sample.polygons[0], WORD)


def test_page_xml_of_2010_with_prefixes_and_several_readings(tree):
    points = "".join(f'<Point x="{x}" y="{y}"/>' for x, y in WORD)
    readings = "".join(
        f'<TextEquiv index="{index}"><Unicode>{text}</Unicode></TextEquiv>'
        for index, text in ((1, "Cafe"), (0, "Café"))
    )
    paragraph = page_part("TextRegion", rect(0, 50, 200, 100), "much text")
    content = page_xml(f"<TextLine><Coords>{points}</Coords>{readings}</TextLine>{paragraph}")
    content = re.sub(r"<(/?)(?=[A-Z])", r"<\1pc:", content).replace("xmlns=", "xmlns:pc=")
    (sample,) = mt.read_dataset(tree({"scan 1.xml": content, "img/a.jpg": (200, 100)}))
    assert (sample.name, sample.texts[0], sample.classes[0]) == ("a", "Café", "heading")
    assert (sample.polygons[0].tolist(), sample.ignore.tolist()) == (WORD, [False, True])


def test_a_funsd_entity_of_two_lines_is_divided(tree):
    words = [*FUNSD_WORDS, {"box": [20, 45, 50, 70], "text": "here"}]
    folder = tree({"a.json": {"form": [{"id": 3, "label": "answer", "words": words}]}})
    (sample,) = mt.read_dataset(folder, unit="line")
    assert (sample.texts, sample.classes) == (["No exit", "here"], ["answer"] * 2)
    assert sample.attributes[0]["id"] == 3


def test_tesseracts_quotes_are_part_of_its_words(tree):
    rows = '5 1 1 1 1 1 20 10 40 30 90 "No', '5 1 1 1 1 2 70 12 50 26 70 exit"'
    assert mt.read_dataset(tree({"a.tsv": tesseract(*rows)}))[0].texts == ['"No', 'exit"']


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.tsv", tesseract("1 2 0 0 0 0 0 0 200 100 -1 "), "2 pages"),
        ("a.hocr", BOTH["hocr"][1] * 2, "2 pages"),
        ("a.hocr", BOTH["hocr"][1][:-30], "ends inside a page"),
        ("a.xml", alto("", "mm10", ""), "no size"),
        ("a_res.json", RESULT | {"doc_preprocessor_res": {"angle": 270}}, "PaddleOCR turned"),
        (
            "a_res.json",
            RESULT | {"doc_preprocessor_res": {"model_settings": {"use_doc_unwarping": True}}},
            "use_doc_unwarping=False",
        ),
        ("a_res.json", RESULT | {"rec_texts": ["a", "b"]}, "1 outlines but 2 rec_texts"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_lie_on_one_photo_is_refused(tree, name, content, cause):
    with pytest.raises(mt.LabelError, match=cause):
        mt.read_dataset(tree({name: content}))


def test_paddleocr_results_of_a_preprocessor_that_did_nothing(tree):
    idle = {"angle": -1, "model_settings": {"use_doc_unwarping": False}}
    result = RESULT | {"doc_preprocessor_res": idle, "dt_polys": [LEFT, WORD], "input_path": None}
    (sample,) = mt.read_dataset(tree({"b_res.json": {"res": result}}))
    assert (sample.name, sample.polygons[0].tolist(), sample.texts) == ("b", WORD, ["No exit"])
