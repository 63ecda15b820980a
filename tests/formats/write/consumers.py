"""Our output as other tools' own code loads it. Each loader skips where its tool is absent.

A loader yields, for each photo: its stem, the picture that the tool sees, and its outlines.
"""

import ast
import contextlib
import importlib.util
import io
import json
import re
import warnings
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest

_EIGHT_INTEGERS = re.compile(",".join([r"-?\d+"] * 8))


def imported(name):
    with warnings.catch_warnings(action="ignore"):
        return pytest.importorskip(name)


def definitions(package, file, names, **needs):
    """Classes or methods of an installed file, whose module needs Paddle or Qt to be imported."""
    spec = importlib.util.find_spec(package)
    if spec is None:
        pytest.skip(f"{package} is not installed")
    path = Path(spec.submodule_search_locations[0], file)
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(path.read_text("utf-8"))
    wanted = (ast.ClassDef, ast.FunctionDef)
    nodes = [node for node in ast.walk(tree) if isinstance(node, wanted) and node.name in names]
    exec(compile(ast.Module(nodes, []), path, "exec"), needs)
    return {name: needs[name] for name in names}


def picture(path, *, turned=True):
    with PIL.Image.open(path) as photo:
        return np.asarray((PIL.ImageOps.exif_transpose(photo) if turned else photo).convert("RGB"))


def coco(out):
    from pycocotools.coco import COCO

    for file in out.rglob("annotations.json"):
        with contextlib.redirect_stdout(io.StringIO()):
            labels = COCO(file)
        for key, image in labels.imgs.items():
            photo = file.parent / image["file_name"]
            seen = picture(photo)  # Detectron2 turns it, and refuses another size than is stated.
            assert seen.shape[:2] == (image["height"], image["width"])
            outlines = []
            for annotation in labels.imgToAnns[key]:
                with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                    mask = labels.annToMask(annotation)
                assert mask.shape == seen.shape[:2]
                width, height = annotation["bbox"][2:]
                assert np.count_nonzero(mask) <= (width + 1) * (height + 1)
                if not annotation["iscrowd"]:
                    outlines.append(np.reshape(annotation["segmentation"], (-1, 2)))
            yield photo.stem, seen, outlines


def doctr(out):
    datasets = imported("doctr.datasets")
    for file in out.rglob("labels.json"):
        straight = datasets.DetectionDataset(str(file.parent / "images"), str(file))
        turned = datasets.DetectionDataset(str(file.parent / "images"), str(file), True)
        assert len(straight) == len(turned)
        for index, (name, _) in enumerate(turned.data):
            item = turned[index]
            seen = (item.image.permute(1, 2, 0) * 255).round().byte().numpy()
            quads = np.concatenate(list(item.target.values())) * seen.shape[1::-1]
            yield Path(name).stem, seen, list(quads)


def paddleocr(out):
    needs = {"np": np, "cv2": cv2, "json": json}
    steps = definitions("paddleocr", "ppocr/data/imaug/operators.py", ["DecodeImage"], **needs)
    steps |= definitions("paddleocr", "ppocr/data/imaug/label_ops.py", ["DetLabelEncode"], **needs)
    for file in out.rglob("Label.txt"):
        for line in file.read_bytes().splitlines():
            name, label = line.decode().split("\t")
            record = steps["DecodeImage"]()({"image": (file.parent / name).read_bytes()})
            # For a photo with no text it gives nothing, and the trainer takes another.
            encoded = steps["DetLabelEncode"]()({"label": label})
            outlines = list(encoded["polys"][~encoded["ignore_tags"]]) if encoded else []
            yield Path(name).stem, record["image"], outlines


def studio_tasks(out):
    """Each task, once the SDK has accepted the config and all that the task says."""
    interface = imported("label_studio_sdk.label_interface")
    (config,) = out.glob("*config.xml")
    project = interface.LabelInterface(config.read_text("utf-8"))
    project.validate()
    for file in out.rglob("*.json"):
        for task in json.loads(file.read_text("utf-8")):
            assert project.validate_task({"data": task["data"]})
            for prediction in task.get("predictions", ()):
                assert project.validate_prediction(prediction, return_errors=True) == []
            assert all(map(project.validate_annotation, task.get("annotations", ())))
            yield task


def served_file(address, root):
    (path,) = parse_qs(urlsplit(address).query)["d"]
    assert ".." not in path.split("/")
    return Path(root, path)


def label_studio(out):
    for task in studio_tasks(out):
        photo = served_file(task["data"]["ocr"], out)
        seen, regions = picture(photo), {}
        for result in (task.get("annotations") or task["predictions"])[0]["result"]:
            assert (result["original_height"], result["original_width"]) == seen.shape[:2]
            regions.setdefault(result["id"], {}).update(result["value"])
        cared = [region for region in regions.values() if region.get("text") != ["###"]]
        yield (
            photo.stem,
            seen,
            [np.reshape(r["points"], (-1, 2)) * seen.shape[1::-1] / 100 for r in cared],
        )


def yolo(out):
    with pytest.MonkeyPatch.context() as patch, np.printoptions():
        patch.setenv("YOLO_OFFLINE", "true")
        patch.setenv("YOLO_AUTOINSTALL", "false")
        patch.setenv("YOLO_CONFIG_DIR", str(out.parent))
        # Importing it changes functions of OpenCV and Pillow, and how NumPy prints.
        for module, name in ((cv2, "imread"), (cv2, "imwrite"), (PIL.Image, "open")):
            patch.setattr(module, name, getattr(module, name))
        utils = imported("ultralytics.data.utils")
        patch.setattr(utils, "check_font", lambda name: None)  # It would download one.
        data = utils.check_det_dataset(out / "data.yaml", autodownload=False)
    folders = filter(None, map(data.get, ("train", "val", "test")))
    for photo in (photo for folder in folders for photo in Path(folder).rglob("*.*")):
        (labels,) = utils.img2label_paths([photo])
        with warnings.catch_warnings(action="ignore", category=ResourceWarning):
            found = utils.verify_image_label(
                (str(photo), labels, "", False, data["nc"], 0, 0, False)
            )
        _, boxes, size, segments, _, missing, _, _, corrupt, message = found
        assert (missing, corrupt) == (0, 0), message
        assert len(boxes) == len(segments)
        yield photo.stem, cv2.imread(str(photo))[..., ::-1], [s * size[::-1] for s in segments]


def ppocrlabel_session(folder):
    """What PPOCRLabel shows for each photo of a folder, after it has saved once and read again."""
    import os
    import platform
    from unittest.mock import Mock

    names = ["loadFilestate", "loadLabelFile", "savePPlabel", "getImglabelidx"]
    needs = {"os": os, "json": json, "platform": platform}
    window = type("Window", (), definitions("PPOCRLabel", "PPOCRLabel.py", names, **needs))()
    window.actions, window.PPlabelpath = Mock(), f"{folder}/Label.txt"
    window.loadFilestate(str(folder))
    shown = window.PPlabel = window.loadLabelFile(window.PPlabelpath)
    window.savePPlabel(mode="Auto")
    photos = (path for path in folder.iterdir() if path.suffix.lower() in (".jpg", ".png", ".webp"))
    return {photo: shown[window.getImglabelidx(str(photo))] for photo in photos}


def ppocrlabel(out):
    for file in out.rglob("Label.txt"):
        for photo, items in ppocrlabel_session(file.parent).items():
            outlines = [np.array(i["points"]) for i in items if i["transcription"] != "###"]
            yield photo.stem, cv2.imread(str(photo))[..., ::-1], outlines


def rrc_quads(file):
    """By the rules of the Robust Reading scripts: eight integers a line, running clockwise."""
    import shapely

    lines = file.read_text().splitlines()
    assert all(map(_EIGHT_INTEGERS.fullmatch, lines))
    quads = [np.array(line.split(","), int).reshape(4, 2) for line in lines]
    for quad in quads:
        x, y = quad.T
        assert ((np.roll(x, -1) - x) * (np.roll(y, -1) + y)).sum() <= 0
    return list(map(shapely.Polygon, quads))


LOADERS = {
    "coco": coco,
    "doctr": doctr,
    "paddleocr": paddleocr,
    "label-studio": label_studio,
    "yolo": yolo,
    "ppocrlabel": ppocrlabel,
}
