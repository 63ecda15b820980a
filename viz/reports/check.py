"""The page of ``check``."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from mt_labels.arrays import Floats
from mt_labels.checks import KINDS, Check, Finding
from mt_labels.io.files import StrPath
from mt_labels.viz.plots import bar_chart

from .crops import View
from .page import Card, Section, write_page


def write_check_report(check: Check, path: StrPath, *, title: str = "") -> None:
    """One HTML file with the findings, their crops, and plots of text height and round-trip IoU."""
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
    context = {"title": title, "summary": check.to_dict(), "charts": charts}
    write_page("check.html", path, sections, _finding_card, notes=check.dataset.notes, **context)


def _finding_card(finding: Finding) -> Card:
    views = [View(sample) for sample in finding.samples if sample.image_path]
    lines = [finding.cause, f"build {finding.action}"]
    if finding.instance is None:
        return Card(finding.photo or "", lines, [finding.place], views)
    return label_card(finding, lines)


def label_card(finding: Finding, lines: Sequence[str]) -> Card:
    """A crop of the finding's label, if it has one, under its related outlines."""
    sample = finding.samples[0]
    labels = [] if finding.instance is None else [sample.polygons[finding.instance]]
    title = " · ".join(filter(None, [sample.name, finding.text]))
    return Card(title, lines, [finding.place], [View(sample, labels, finding.related)])


def _histogram(values: Floats, edges: Sequence[float], x_label: str) -> str:
    names = [f"{low:g}–{high:g}" for low, high in pairwise(edges)] + [f"≥ {edges[-1]:g}"]
    counts = np.histogram(values, [*edges, np.inf])[0].tolist()
    return bar_chart(names, {"labels": counts}, x_label=x_label, y_label="labels")
