"""The page of ``audit``."""

from collections import Counter

from mt_labels.checks.audit import KINDS, LIKELY, Audit, Suspect
from mt_labels.io.files import StrPath

from .check import label_card
from .page import Card, Section, write_page


def write_audit_report(audit: Audit, path: StrPath, *, title: str = "") -> None:
    """One HTML file with the findings, likeliest first, each as a crop under its suggested fix."""
    likely = audit.likely
    parts = (
        ("Likely wrong", "warning", f"Scores of {LIKELY} and more.", likely),
        ("Worth a look", "note", "Most of these labels are right.", audit.findings[len(likely) :]),
    )
    counts = Counter(finding.kind for finding in likely)
    write_page(
        "audit.html",
        path,
        [Section(*part) for part in parts if part[-1]],
        _card,
        title=title,
        audit=audit,
        counts={kind: counts[kind] for kind in KINDS},
        notes=audit.dataset.notes,
    )


def _card(finding: Suspect) -> Card:
    return label_card(finding, [f"{finding.score:.2f} {finding.kind}: {finding.cause}"])
