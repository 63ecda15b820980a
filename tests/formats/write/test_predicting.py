"""A model's results, on their way to other tools."""

from types import SimpleNamespace

import numpy as np
import pytest
from formats.write import consumers

from mt_labels.inference.reconstruction import Detections
from mt_labels.trainer.prediction import write_predictions

CURVE = np.array([(20.2, 10), (20, 40), (70, 36.6), (103, 40), (103, 10), (70, 6.3)])


@pytest.fixture
def predict(tree, tmp_path):
    """Finds one counter-clockwise word that reaches past the edge, in a photo with an EXIF turn."""
    found = Detections([CURVE], np.array([0.75]))
    detector = SimpleNamespace(detect=lambda image: found, identity=lambda: "one word", file=None)
    photos = tree({"img_1.jpg": (200, 100, 6)})
    return lambda to: write_predictions(detector, photos, tmp_path / "out", to)


def test_label_studio_gets_predictions_and_the_user_the_document_root(predict, tmp_path):
    assert f"DOCUMENT_ROOT={tmp_path}" in predict("label-studio").to_dict()["notes"][0]
    (task,) = consumers.studio_tasks(tmp_path / "out")
    assert consumers.served_file(task["data"]["ocr"], tmp_path) == tmp_path / "set/img_1.jpg"
    assert "annotations" not in task and task["predictions"][0]["score"] == 0.75


def test_a_submission_lies_on_the_stored_pixels(predict, tmp_path):
    predict("rrc")
    (quad,) = consumers.rrc_quads(tmp_path / "out/res_img_1.txt")
    assert quad.bounds == (6, -3, 40, 80)


@pytest.mark.parametrize("format", ["yolo", "ppocrlabel"])
def test_tools_that_need_their_photos_get_them(predict, tmp_path, format):
    predict(format)
    ((_, seen, (outline,)),) = consumers.LOADERS[format](tmp_path / "out")
    assert seen.shape[:2] == (200, 100)
    assert outline.min(axis=0) == pytest.approx([20, 6.3], abs=0.01)
