"""All checks on a label set, and their result."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from mt_labels.arrays import Floats
from mt_labels.build import settings_for
from mt_labels.classes import doubt
from mt_labels.dataset import Dataset
from mt_labels.outcome import count_outcomes
from mt_labels.phrases import counted
from mt_labels.results import Result
from mt_labels.runtime.progress import Progress
from mt_labels.sources import Reading, Source, read_leniently
from mt_labels.sources.assign import split_doubt

from .findings import KINDS, SEVERITIES, STOPS, Finding, Labels
from .photos import check_photos
from .polygons import polygon_findings
from .sizes import Trial, find_fixes


@dataclass(frozen=True, eq=False, repr=False)
class Check(Result):
    dataset: Dataset
    findings: Sequence[Finding]
    """Errors first, then by kind, then in file order."""
    outcomes: dict[str, dict[str, int]]
    """What a build makes of the instances, by fate and reason."""
    trial: Trial
    """The round trip at the settings that were asked for."""
    fixes: Sequence[Trial]
    """Settings that harm fewer labels, each computed on the whole set."""
    heights: Floats
    """Of every cared-for label, in pixels of the build."""
    ious: Floats
    """Of every cared-for label with what comes back."""
    unsized: int
    """Photos of unknown size, whose labels were tried at their own scale."""

    @property
    def best_f_measure(self) -> float | None:
        return self.trial.best_f_measure

    def passed(self, *, strict: bool = False) -> bool:
        """No errors; if ``strict``, no warnings either."""
        failing = SEVERITIES[: 2 if strict else 1]
        return not any(finding.severity in failing for finding in self.findings)

    def groups(self) -> dict[tuple[str, str], list[Finding]]:
        """The findings by severity and kind."""
        groups: dict[tuple[str, str], list[Finding]] = {}
        for finding in self.findings:
            groups.setdefault((finding.severity, finding.kind), []).append(finding)
        return groups

    def verdict(self) -> list[str]:
        """What the size and stride cost, and what would cure it, in sentences."""
        now = self.trial
        if now.best_f_measure is None:
            return ["There are no cared-for labels to make targets from."]
        sized = self.unsized < len(self.dataset)
        scale = f"short side {now.short_side}" if sized else "the labels' own scale"
        height = np.median(self.heights)
        lines = [
            f"At {scale}, stride {now.stride} and mu {now.mu}, a perfect model would reach "
            f"F = {now.best_f_measure:.4f} (icdar2015, IoU > 0.5). Labels come back at a mean IoU "
            f"of {self.ious.mean():.3f}. The median text is {height:.0f} px high."
        ]
        if self.unsized:
            lines.append(
                f"Photos of unknown size ({self.unsized:,}) are not resized here; "
                "name the photos with --images to try a size."
            )
        if now.harmed:
            lines.append(
                f"Of {now.labels:,} labels, these settings harm {now.undersized:,} for want of "
                f"pixels, and {now.harmed - now.undersized:,} for their shape or their neighbours."
            )
        for fix in self.fixes:
            option = f"short-side {fix.short_side}" if fix.stride == now.stride else "stride 1"
            effect = f"leaves {fix.undersized:,} too small" if fix.undersized else "works"
            lines.append(
                f"--{option} {effect}: {fix.harmed:,} harmed in all, "
                f"and the best F is {fix.best_f_measure:.4f}."
            )
        if now.undersized and sized and not self.fixes:
            lines.append(
                "No larger size that was tried does better; look at the labels themselves."
            )
        return lines

    def __repr__(self) -> str:
        counts = Counter(finding.severity for finding in self.findings)
        listed = ", ".join(counted(counts[severity], severity) for severity in SEVERITIES)
        return f"<Check of {counted(len(self.dataset), 'photo')}: {listed}>"

    def to_dict(self) -> dict[str, Any]:
        severities = Counter(finding.severity for finding in self.findings)
        cared = len(self.ious) > 0
        return {
            "passed": self.passed(),
            "format": self.dataset.format,
            "photos": len(self.dataset),
            "instances": sum(sum(reasons.values()) for reasons in self.outcomes.values()),
            "outcomes": self.outcomes,
            **{f"{severity}s": severities[severity] for severity in SEVERITIES},
            "counts": dict(Counter(finding.kind for finding in self.findings)),
            "mu": self.trial.mu,
            **self.trial.summary(),
            "mean_iou": float(self.ious.mean()) if cared else None,
            "median_height": float(np.median(self.heights)) if cared else None,
            "unsized_photos": self.unsized,
            "fixes": [fix.summary() for fix in self.fixes],
            "reading_notes": list(self.dataset.notes),
            "verdict": self.verdict(),
            "findings": [finding.to_dict() for finding in self.findings],
        }


def check_dataset(
    source: Source,
    *,
    short_side: int | None = None,
    mu: float | None = None,
    stride: int | None = None,
    progress: Progress | None = None,
    **reading: Unpack[Reading],
) -> Check:
    """Every fault of a label set, and what `build_cache` would make of it with these arguments.

    Places that cannot be parsed are among the findings. Photos are checked where there are any.
    """
    dataset = read_leniently(source, reading)
    settings = settings_for(dataset, short_side=short_side, mu=mu, stride=stride)
    done = total = 0

    def stage(photos: int) -> Callable[[int], None]:
        nonlocal total
        total += photos
        return step

    def step(photos: int) -> None:
        nonlocal done
        done += photos
        if progress:
            progress(done, total)

    stage(2 * len(dataset))
    samples, findings = check_photos(dataset, settings.short_side, step)
    findings += [
        Finding("unreadable", "error", p.message, STOPS, p.file, p.line, p.photo, p.split)
        for p in dataset.problems
    ]
    findings += [
        Finding("passed-over", "note", "not read as labels", "passes over it", file)
        for file in dataset.passed_over
    ]
    if question := doubt(dataset):
        findings.append(Finding("classes", "error", question, "stops and asks for --classes"))
    if question := split_doubt(dataset):
        findings.append(
            Finding("splits-unclear", "error", question, "stops and asks for --split-of")
        )
    trial = Trial(settings.short_side, settings.mu, settings.stride)
    outcomes: list[int] = []
    heights, ious = [np.zeros(0)], [np.zeros(0)]
    for trip in trial.run(samples, step):
        labels = Labels(trip.comparison.truth, trip.outcomes.tolist())
        findings += [*polygon_findings(labels), *trip.findings(labels)]
        outcomes += labels.outcomes
        heights.append(trip.heights[trip.matching.truth_counts])
        ious.append(trip.ious[trip.matching.truth_counts])
    kinds = list(KINDS)
    findings.sort(key=lambda f: (SEVERITIES.index(f.severity), kinds.index(f.kind)))
    return Check(
        dataset,
        findings,
        count_outcomes(outcomes),
        trial,
        find_fixes(samples, trial, stage),
        np.concatenate(heights),
        np.concatenate(ious),
        sum(sample.size is None for sample in samples),
    )
