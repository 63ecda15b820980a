from pathlib import Path
from typing import Annotated, Any

from typer import Option

from mt_labels.phrases import counted

from ..console import progress, say, say_json, say_list, say_notes, say_table
from ..options import Html, Json, Ocr, Sources, Workers, reads_labels

_SHOWN = 20


@reads_labels
def audit(
    sources: Sources,
    model: Annotated[
        Path | None, Option(help="Your own run, as a second opinion on where there is text.")
    ] = None,
    ocr: Ocr = None,
    html: Html = None,
    workers: Workers = None,
    json: Json = False,
    **reading: Any,
) -> None:
    """Find labels that are probably wrong, likeliest first, each with a suggested fix."""
    from mt_labels.checks.audit import KINDS, LIKELY, audit_dataset
    from mt_labels.inference.ocr import load_ocr
    from mt_labels.viz import reports

    if html:
        reports.claim_report(html)
    detector = None
    if model is not None:
        from mt_labels.trainer import load_detector

        detector = load_detector(model)
    models = load_ocr(ocr, threads=workers)
    with progress("Auditing") as advance:
        result = audit_dataset(
            sources, ocr=models, detector=detector, workers=workers, progress=advance, **reading
        )
    if html:
        reports.write_audit_report(result, html, title=", ".join(sources))
    if json:
        return say_json(result.to_dict())
    for finding in result.findings[:_SHOWN]:
        text = f" {finding.text!r}" if finding.text else ""
        say(f"{finding.score:.2f} {finding.kind:<13} {finding.place}{text}: {finding.cause}")
    if rest := len(result.findings[_SHOWN:]):
        say(f"and {rest:,} more; see --html or --json")
    if result.findings:
        say()
        kinds = [[finding.kind for finding in each] for each in (result.likely, result.findings)]
        rows = [(title, *(each.count(kind) for each in kinds)) for kind, title in KINDS.items()]
        say_table(rows, ("", f"score {LIKELY} or more", "all"))
        say()
    say_notes(result.dataset.notes)
    say_list("Photos that were not audited", result.problems)
    for habit in result.habits:
        say(f"Habit: {habit}")
    for cause, count in result.unjudged_by_cause.items():
        say(f"Unjudged: {counted(count, 'label')} {cause}")
    photos = counted(len(result.dataset), "photo")
    found = f"{counted(len(result.findings), 'finding')}, {len(result.likely):,} of them likely"
    say(f"Judged {counted(result.judged, 'label')} on {photos}: {found}")
    if html:
        say(f"report: {html}")
