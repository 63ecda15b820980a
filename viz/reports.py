"""The self-contained HTML reports of ``check`` and ``eval``."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
import numpy as np

from mt_labels.arrays import Floats, Image
from mt_labels.errors import InputError
from mt_labels.evaluation import REMARKS, Evaluation
from mt_labels.evaluation.mistakes import Mistake
from mt_labels.sample import Sample

from .plots import bar_chart
from .report_crops import View, make_crops, own_photo

if TYPE_CHECKING:
    from mt_labels.checks import Check, Finding

MOST_CROPS = 1200
"""Cards with a picture in one report, shared among its sections."""
MOST_ROWS = 1000
"""Further cases that a section lists without one. The page counts any beyond."""
_MISTAKES = {
    "false": ("False detections", "The most confident first: these are often missing labels."),
    "miss": ("Misses", "The largest text first."),
    "merge": ("Merges", "One detection over several labels."),
    "split": ("Splits", "One label found in several parts."),
}


@dataclass(frozen=True)
class Card:
    title: str
    lines: Sequence[str]
    places: Sequence[str]
    views: Sequence[View]


@dataclass(frozen=True)
class Section:
    title: str
    tone: str
    about: str
    cases: Sequence[Any]


def write_check_report(check: "Check", path: str | PathLike[str], *, title: str = "") -> None:
    """One HTML file with the findings, their crops, and plots of text height and round-trip IoU."""
    from mt_labels.checks import KINDS

    sections = [
        Section(KINDS[kind], severity, "", findings)
        for (severity, kind), findings in check.groups().items()
    ]
    charts = {
        "Text height at this size": _histogram(
            check.heights, (0, 4, 8, 12, 16, 24, 32, 48, 64, 128), "text height (px)"
        ),
        "Label to mask to polygon": _histogram(
            check.ious, (0, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95), "round-trip IoU"
        ),
    }
    context = {"title": title, "summary": check.summary(), "charts": charts}
    _write("check.html", path, sections, _finding_card, own_photo, context)


def write_evaluation_report(
    result: Evaluation, path: str | PathLike[str], *, photos: Any = None, title: str = ""
) -> None:
    """One HTML file with scores by text height and a gallery of mistakes.

    Crops are cut from the labels' photos, or from ``photos`` where that is the truth's Cache.
    """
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
    load = _cached_photos(photos) if hasattr(photos, "labels") else own_photo
    _write("eval.html", path, sections, lambda m: _mistake_card(result, m), load, context)


def _cached_photos(cache: Any) -> Callable[[Sample], Image]:
    rows = {key: row for row, key in enumerate(zip(cache.splits, cache.names, strict=True))}
    return lambda sample: cache[rows[sample.split, sample.name]].image


def _finding_card(finding: "Finding") -> Card:
    views = [View(sample) for sample in finding.samples if sample.image_path]
    lines = [finding.cause, f"build {finding.action}"]
    if finding.instance is None:
        return Card(finding.photo or "", lines, [finding.place], views)
    sample = finding.samples[0]
    view = View(sample, [sample.polygons[finding.instance]], finding.related)
    return Card(
        " · ".join(filter(None, [sample.name, finding.text])), lines, [finding.place], [view]
    )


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


def _histogram(values: Floats, edges: Sequence[float], x_label: str) -> str:
    names = [f"{low:g}–{high:g}" for low, high in pairwise(edges)] + [f"≥ {edges[-1]:g}"]
    counts = np.histogram(values, [*edges, np.inf])[0].tolist()
    return bar_chart(names, {"labels": counts}, x_label=x_label, y_label="labels")


def _write(
    template: str,
    path: str | PathLike[str],
    sections: Sequence[Section],
    make_card: Callable[[Any], Card],
    load: Callable[[Sample], Image | None],
    context: dict[str, Any],
) -> None:
    path = Path(path)
    if path.suffix.lower() not in (".html", ".htm") and path.exists():
        raise InputError(f"{path} exists and is not a report; give a name that ends in .html")
    # Short sections are shown whole, and the long ones share what is left.
    counts = np.array([len(section.cases) for section in sections])
    most = max(n for n in range(MOST_CROPS + 1) if np.minimum(counts, n).sum() <= MOST_CROPS)
    cards = [list(map(make_card, section.cases[: most + MOST_ROWS])) for section in sections]
    crops = make_crops([view for row in cards for card in row[:most] for view in card.views], load)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["count"] = "{:,}".format
    page = environment.get_template(template).render(
        sections=list(zip(sections, cards, strict=True)),
        most=most,
        most_rows=MOST_ROWS,
        crops=crops,
        **context,
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(page, encoding="utf-8", errors="backslashreplace")
