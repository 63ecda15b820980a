"""The page of ``eval``."""

from mt_labels.evaluation import REMARKS, Evaluation
from mt_labels.evaluation.mistakes import Mistake
from mt_labels.io.files import StrPath
from mt_labels.viz.plots import bar_chart

from .crops import View
from .page import Card, Section, write_page

_MISTAKES = {
    "false": ("False detections", "The most confident first: these are often missing labels."),
    "miss": ("Misses", "The largest text first."),
    "merge": ("Merges", "One detection over several labels."),
    "split": ("Splits", "One label found in several parts."),
}


def write_evaluation_report(result: Evaluation, path: StrPath, *, title: str = "") -> None:
    """One HTML file with scores by text height and a gallery of mistakes."""
    summary = result.summary()
    sections = [
        Section(heading, kind, about, cases)
        for kind, (heading, about) in _MISTAKES.items()
        if (cases := [mistake for mistake in result.mistakes if mistake.kind == kind])
    ]
    rows = summary["by_height"]
    chart = bar_chart(
        [row["height"] for row in rows],
        {name: [row[name] for row in rows] for name in ("precision", "recall")},
        x_label="text height in the photo (px)",
        y_label="share",
    )
    context = {"title": title, "summary": summary, "result": result, "remarks": REMARKS}
    context["charts"] = {"Precision and recall by text height": chart}
    write_page("eval.html", path, sections, lambda m: _mistake_card(result, m), **context)


def _mistake_card(result: Evaluation, mistake: Mistake) -> Card:
    truth, found, facts = result.comparison.truth, result.comparison.found, result.describe(mistake)
    texts = [label["text"] for label in facts["labels"] if label["text"]]
    scores = [f"{d['score']:.3f}" for d in facts["detections"] if d["score"] is not None]
    lines = [f"score {', '.join(scores)}"] if scores else []
    if mistake.kind in ("false", "miss"):
        other = "label" if mistake.kind == "false" else "detection"
        lines.append(
            f"IoU {mistake.iou:.2f} with the closest {other}"
            if mistake.iou
            else f"meets no {other}"
        )
    places = [f"label {label['place']}" for label in facts["labels"]]
    if not places and facts["label_file"]:
        places = [f"labels {facts['label_file']}"]
    places += [f"detection {detection['place']}" for detection in facts["detections"]]
    view = View(
        truth.samples[mistake.photo],
        [truth.polygons[row] for row in mistake.labels],
        [found.polygons[row] for row in mistake.detections],
    )
    return Card(" · ".join([facts["photo"], *texts]), lines, places, [view])
