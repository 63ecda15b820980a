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
