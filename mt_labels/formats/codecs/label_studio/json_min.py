"""JSON-MIN, restored to the full form. It has no region ids, and its texts stand apart."""

import re
from collections import Counter
from typing import Any

from mt_labels.formats.label_file import LINE, Unreadable

from .regions import GEOMETRY, has_shape, shape_type

Task = dict[str, Any]
_TEXT_FIELD = re.compile("transcri|text|ocr|answer|caption", re.I)
_OF_RESULT = ("original_width", "original_height", "item_index", LINE)
_OF_ANNOTATION = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time")
UNNAMED = "\0"
"""Starts the ids that only tie a region's results together."""


def full_task(task: Task, photo_key: str | None) -> Task:
    controls = {
        k: v for k, v in task.items() if isinstance(v, list) and v and all(map(has_shape, v))
    }
    results: list[Task] = []
    for name, items in sorted(controls.items(), key=lambda pair: -len(pair[1])):
        seen: Counter[str] = Counter()
        for item in items:
            seen[shape := repr([item.get(key) for key in sorted(GEOMETRY)])] += 1
            results.append(_result(name, item, f"{UNNAMED}{shape}{seen[shape]}"))
    rest = {k: v for k, v in task.items() if k not in controls and k not in _OF_ANNOTATION}
    texts = {k: v for k, v in rest.items() if _TEXT_FIELD.search(k) and v and k != photo_key}
    if results and texts:
        name, found = _texts(texts, results, max(map(len, controls.values())))
        results += found
        del rest[name]
    annotation = {"result": results, "updated_at": task.get("updated_at")}
    done = results or task.get("annotation_id")
    return {"id": task.get("id"), "data": rest, "annotations": [annotation] if done else []}


def _result(name: str, item: Task, key: str) -> Task:
    kind = next((k for k in item if k.endswith(("labels", "choices"))), None)
    kind = kind or ("textarea" if "text" in item else shape_type(item).replace("point", "keypoint"))
    return {
        **{k: item[k] for k in _OF_RESULT if k in item},
        **{"id": key, "from_name": name, "to_name": "image", "type": kind},
        "value": {k: v for k, v in item.items() if k not in _OF_RESULT},
    }


def _texts(fields: Task, results: list[Task], longest: int) -> tuple[str, list[Task]]:
    """Texts are listed in the order of the regions, which only a control that has all can give."""
    regions = list(dict.fromkeys(result["id"] for result in results))
    lists = {k: v if isinstance(v, list) else [v] for k, v in fields.items()}
    name = next((k for k, v in lists.items() if len(v) == len(regions) == longest), None)
    if name is None:
        raise Unreadable(
            f"JSON-MIN does not say which of {len(regions)} regions the "
            f"{len(next(iter(lists.values())))} texts belong to; export as JSON instead",
            results[0].get(LINE),
        )
    control = {"from_name": name, "to_name": "image", "type": "textarea"}
    values = (text if isinstance(text, dict) else {"text": text} for text in lists[name])
    return name, [
        control | {"id": key, "value": {"text": value["text"]}}
        for key, value in zip(regions, values, strict=True)
    ]
