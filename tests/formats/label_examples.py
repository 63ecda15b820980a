"""A small file of each format. All give the 200 x 100 photo a.jpg a word and an ignored box."""

import json

WORD = [[20, 10], [120, 10], [120, 40], [20, 40]]
BLUR = [[20, 50], [60, 50], [60, 70], [20, 70]]


def rect(x0, y0, x1, y1):
    return [[x0, y0], [x1, y0], [x1, y1], [x0, y1]]


def flat(points):
    return [value for point in points for value in point]


def commas(points):
    return ",".join(map(str, flat(points)))


def studio_region(key, kind, **value):
    size = {"original_width": 200, "original_height": 100}
    return {**size, "id": key, "type": kind, "value": value}


def studio_task(photo, *results):
    return {"id": 1, "annotations": [{"result": list(results)}], "data": {"ocr": photo}}


def coco(*annotations, photo="a.jpg"):
    return {
        "images": [{"id": 7, "file_name": photo, "width": 200, "height": 100}],
        "annotations": [{"image_id": 7, "category_id": 1, **a} for a in annotations],
        "categories": [{"id": 1, "name": "text"}],
    }


def paddle(photo, points=WORD, text="Café"):
    return f"{photo}\t{json.dumps([{'transcription': text, 'points': points}])}\n"


def voc_box(*corners):
    sides = zip(("xmin", "ymin", "xmax", "ymax"), corners, strict=True)
    return "<bndbox>" + "".join(f"<{tag}>{value}</{tag}>" for tag, value in sides) + "</bndbox>"


def voc_object(shape, more="", name="text"):
    return f"<object><name>{name}</name>{more}{shape}</object>\n"


def page_part(tag, points, text, inner=""):
    pairs = " ".join(f"{x},{y}" for x, y in points)
    return (
        f'<{tag} id="{tag}{points[0][0]}"><Coords points="{pairs}"/>{inner}\n'
        f"<TextEquiv><Unicode>{text}</Unicode></TextEquiv></{tag}>\n"
    )


def page_xml(lines):
    return (
        '<?xml version="1.0"?>\n<PcGts xmlns="urn:page">\n'
        '<Page imageFilename="a.jpg" imageWidth="200" imageHeight="100">\n'
        f'<TextRegion type="heading">\n{lines}</TextRegion></Page></PcGts>'
    )


def alto(lines, unit="pixel", size='WIDTH="200" HEIGHT="100"'):
    return (
        f"<alto>\n<Description><MeasurementUnit>{unit}</MeasurementUnit></Description>\n"
        f"<Layout><Page {size}><TextBlock>\n{lines}\n</TextBlock></Page></Layout></alto>"
    )


def hocr(lines):
    return (
        "<!DOCTYPE html>\n<html><head><meta charset=utf-8></head><body>\n"
        f"<div class='ocr_page' title='image \"a.jpg\"; bbox 0 0 200 100'><p>\n{lines}\n</div>"
    )


def tesseract(*rows):
    header = "level page_num block_num par_num line_num word_num left top width height conf text"
    return "\n".join([header, "1 1 0 0 0 0 0 0 200 100 -1 ", *rows]).replace(" ", "\t")


def via(*regions):
    listed = [{"shape_attributes": shape, "region_attributes": said} for shape, said in regions]
    return {"a.jpg512": {"filename": "a.jpg", "regions": listed, "file_attributes": {}}}


_BOX = {"x": 10, "y": 10, "width": 50, "height": 30, "rotation": 0}
_SMALL = {"x": 10, "y": 50, "width": 20, "height": 20, "rotation": 0}
_SIZE = {"original_width": 200, "original_height": 100}
_COCO = [
    {"segmentation": [flat(WORD)], "text": "Café", "iscrowd": 0},
    {"bbox": [20, 50, 40, 20], "iscrowd": 1},
]
_ITEMS = [{"transcription": "Café", "points": WORD}, {"transcription": "###", "points": BLUR}]

# name: (format, file, content)
_EXAMPLES = {
    "icdar": ("icdar", "gt_a.txt", f"{commas(WORD)},Café\n{commas(BLUR)},###\n"),
    "icdar2013": ("icdar2013", "gt_a.txt", '20, 10, 120, 40, "Café"\n20, 50, 60, 70, "###"\n'),
    "icdar2013 spaces": ("icdar2013", "gt_a.txt", '20 10 120 40 "Café"\n20 50 60 70 "###"\n'),
    "mlt": ("mlt", "gt_a.txt", f"{commas(WORD)},Latin,Café\n{commas(BLUR)},None,###\n"),
    "rctw": ("icdar", "a.txt", f'{commas(WORD)},0,"Café"\n{commas(BLUR)},1,"x"\n'),
    "ctw": ("ctw1500", "a.txt", f"{commas(WORD)},####Café\n{commas(BLUR)},#######\n"),
    "ctw xml": (
        "ctw1500-xml",
        "a.xml",
        f'<Annotataions>\n<image file="a.jpg">\n<box><label>Café</label><segs>{commas(WORD)}</segs>'
        f"</box>\n<box><label>###</label><segs>{commas(BLUR)}</segs></box>\n</image></Annotataions>",
    ),
    "total-text": (
        "total-text",
        "poly_gt_a.txt",
        "x: [[ 20 120 120  20]], y: [[10 10 40 40]], ornt: [u'h'], transcriptions: [u'Caf\\xe9']\n"
        "x: [[20 60 60 20]], y: [[50 50 70 70]], ornt: [u'#'], transcriptions: [u'#']\n",
    ),
    "msra": ("msra-td500", "a.gt", "0 0 20 10 100 30 0.000000\n1 1 20 50 40 20 0.000000\n"),
    "paddleocr": ("paddleocr", "Label.txt", f"old/a.jpg\t{json.dumps(_ITEMS)}\n"),
    "art": ("art", "labels.json", {"a": _ITEMS}),
    "coco": ("coco", "labels.json", coco(*_COCO)),
    "mmocr lines": (
        "mmocr-lines",
        "instances.txt",
        json.dumps({"file_name": "a.jpg", "height": 100, "width": 200, "annotations": _COCO}),
    ),
    "mmocr": (
        "mmocr",
        "textdet.json",
        {
            "metainfo": {},
            "data_list": [
                {
                    "img_path": "a.jpg",
                    "instances": [
                        {"polygon": flat(WORD), "text": "Café", "ignore": False},
                        {"bbox": [20, 50, 60, 70], "ignore": True},
                    ],
                }
            ],
        },
    ),
    "doctr": (
        "doctr",
        "labels.json",
        {"a.jpg": {"polygons": {"words": [WORD[::2]]}, "ignored_polygons": [BLUR]}},
    ),
    "labelme": (
        "labelme",
        "a.json",
        {
            "shapes": [
                {"label": "Café", "points": WORD, "shape_type": "polygon"},
                {"label": "###", "points": [[60, 70], [20, 50]], "shape_type": "rectangle"},
            ],
            "imagePath": "..\\old\\a.jpg",
        },
    ),
    "x-anylabeling": (
        "labelme",
        "a.json",
        {
            "shapes": [
                {"label": label, "description": text, "difficult": not text, "points": points}
                | {"shape_type": "rectangle"}
                for label, text, points in (("title", "Café", WORD), ("title", "", BLUR))
            ],
            "imagePath": "a.jpg",
        },
    ),
    "label-studio": (
        "label-studio",
        "export.json",
        [
            studio_task(
                "/data/upload/3/0f3a9c21-a.jpg",
                studio_region("p", "rectangle", **_BOX),
                studio_region("q", "rectanglelabels", **_SMALL, rectanglelabels=["Illegible"]),
                studio_region("p", "textarea", **_BOX, text=["Café"]),
            )
        ],
    ),
    "label-studio min": (
        "label-studio",
        "export.json",
        [
            {
                "ocr": "/a.jpg",
                "id": 1,
                "bbox": [_BOX | _SIZE, _SMALL | _SIZE],
                "label": [_BOX | _SIZE | {"labels": ["Text"]}, _SMALL | _SIZE],
                "transcription": ["Café", "###"],
                "annotation_id": 1,
            }
        ],
    ),
    "cvat": (
        "cvat",
        "annotations.xml",
        '<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n'
        '<image name="a.jpg" width="200" height="100">\n'
        '<polygon label="t" points="20,10;120,10;120,40;20,40">\n'
        '<attribute name="Text">Café</attribute></polygon>\n'
        '<box label="t" xtl="20" ytl="50" xbr="60" ybr="70">\n'
        '<attribute name="illegible">true</attribute></box>\n</image>\n</annotations>\n',
    ),
    "yolo": ("yolo", "a.txt", "0 0.1 0.1 0.6 0.1 0.6 0.4 0.1 0.4\n0 0.2 0.6 0.2 0.2\n"),
    "textocr": (
        "textocr",
        "TextOCR.json",
        {
            "imgs": {"a": {"file_name": "a.jpg", "width": 200, "height": 100}},
            "anns": {
                "a_1": {"image_id": "a", "points": flat(WORD), "utf8_string": "Café"},
                "a_2": {"image_id": "a", "points": flat(BLUR), "utf8_string": "."},
            },
        },
    ),
    "voc": (
        "voc",
        "a.xml",
        "<annotation>\n<filename>a.jpg</filename>\n"
        + voc_object(voc_box(20, 10, 120, 40), "<text>Café</text>")
        + voc_object(voc_box(20, 50, 60, 70), "<difficult>1</difficult>")
        + "</annotation>",
    ),
    "page-xml": (
        "page-xml",
        "a.xml",
        page_xml(page_part("TextLine", WORD, "Café") + page_part("TextLine", BLUR, "###")),
    ),
    "alto": (
        "alto",
        "a.xml",
        alto(
            '<TextLine>\n<String HPOS="20" VPOS="10" WIDTH="100" HEIGHT="30" CONTENT="Café"/>\n'
            '<String HPOS="20" VPOS="50" WIDTH="40" HEIGHT="20" CONTENT="###"/></TextLine>'
        ),
    ),
    "hocr": (
        "hocr",
        "a.hocr",
        hocr(
            "<span class='ocrx_word' title='bbox 20 10 120 40'>Caf&eacute;</span>\n"
            '<span class="ocrx_word" title="bbox 20 50 60 70">###</span>'
        ),
    ),
    "tesseract": (
        "tesseract-tsv",
        "a.tsv",
        tesseract("5 1 1 1 1 1 20 10 100 30 90 Café", "5 1 1 1 2 1 20 50 40 20 10 ###"),
    ),
    "funsd": (
        "funsd",
        "a.json",
        {
            "form": [
                {"label": "other", "words": [{"box": [20, 10, 120, 40], "text": "Café"}]},
                {"label": "other", "words": [{"box": [20, 50, 60, 70], "text": "###"}]},
            ]
        },
    ),
    "wildreceipt": (
        "wildreceipt",
        "receipts.txt",
        json.dumps(
            {
                "file_name": "a.jpg",
                "annotations": [
                    {"box": flat(WORD), "text": "Café", "label": 1},
                    {"box": flat(BLUR), "text": "", "label": 0},
                ],
            }
        ),
    ),
    "paddleocr result": (
        "paddleocr-result",
        "a_res.json",
        {"input_path": "C:\\in\\a.jpg", "rec_polys": [WORD, BLUR], "rec_texts": ["Café", "###"]},
    ),
    "via": (
        "via",
        "project.json",
        via(
            ({"name": "rect", "x": 20, "y": 10, "width": 100, "height": 30}, {"Text": "Café\n"}),
            ({"name": "rect", "x": 20, "y": 50, "width": 40, "height": 20}, {"illegible": "yes"}),
        ),
    ),
    "huggingface": (
        "huggingface",
        "metadata.jsonl",
        json.dumps(
            {
                "file_name": "a.jpg",
                "objects": {"bbox": [[20, 10, 100, 30], [20, 50, 40, 20]], "text": ["Café", "###"]},
            }
        ),
    ),
    "table": (
        "table",
        "boxes.csv",
        "image,text,xmin,ymin,xmax,ymax\na.jpg,Café,20,10,120,40\na.jpg,###,20,50,60,70\n",
    ),
    "photo table": (
        "photo-table",
        "a.tsv",
        "Left\tTop\tWidth\tHeight\tText\n20\t10\t100\t30\tCafé\n20\t50\t40\t20\t###\n",
    ),
    "dota": (
        "dota",
        "a.txt",
        f"gsd:null\n{commas(WORD)},sign,0\n{commas(BLUR)},sign,1\n".replace(",", " "),
    ),
    "hiertext": (
        "hiertext",
        "words.jsonl",
        {
            "annotations": [
                {
                    "image_id": "a",
                    "paragraphs": [
                        {"lines": [{"words": [{"vertices": WORD, "text": "Café"}]}]},
                        {"vertices": BLUR, "legible": False, "lines": []},
                    ],
                }
            ]
        },
    ),
}
EXAMPLES = {
    name: (format, file, text if isinstance(text, str) else json.dumps(text, indent=1))
    for name, (format, file, text) in _EXAMPLES.items()
}
