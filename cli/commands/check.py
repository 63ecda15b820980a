from typing import Annotated, Any

from typer import Exit, Option

from ..console import progress, say, say_json, say_notes
from ..options import Html, Json, Mu, ShortSide, Sources, Stride, reads_labels

_SHOWN = {"error": 10, "warning": 3, "note": 1}


@reads_labels
def check(
    sources: Sources,
    short_side: ShortSide = None,
    mu: Mu = None,
    stride: Stride = None,
    html: Html = None,
    strict: Annotated[bool, Option("--strict", help="Exit with 1 on warnings too.")] = False,
    json: Json = False,
    **reading: Any,
) -> None:
    """Find faults in labels, and what a size and stride cost. Exits with 1 on errors."""
    from mt_labels.checks import KINDS, check_dataset
    from mt_labels.viz import reports

    source = ", ".join(sources)
    if html:
        reports.claim_report(html)
    with progress("Checking") as advance:
        result = check_dataset(
            sources, short_side=short_side, mu=mu, stride=stride, progress=advance, **reading
        )
    if html:
        reports.write_check_report(result, html, title=source)
    summary, passed = result.to_dict(), result.passed(strict=strict)
    if json:
        say_json({**summary, "passed": passed})
    else:
        for (severity, kind), findings in result.groups().items():
            say(f"{severity}: {KINDS[kind]} ({len(findings):,})")
            for finding in findings[: _SHOWN[severity]]:
                text = f" {finding.text!r}" if finding.text else ""
                say(f"  {finding.place or source}{text}: {finding.cause}")
                say(f"    build {finding.action}")
            if rest := len(findings[_SHOWN[severity] :]):
                say(f"  and {rest:,} more; see --html or --json")
            say()
        fates = ", ".join(f"{fate} {sum(n.values()):,}" for fate, n in result.outcomes.items())
        say(
            "format {format}, photos {photos:,}, instances {instances:,}: ".format(**summary)
            + fates
        )
        say_notes(result.dataset.notes)
        say("\n".join(result.verdict()))
        counts = "errors {errors:,}, warnings {warnings:,}, notes {notes:,}".format(**summary)
        say(f"{'Passed' if passed else 'Failed'}: {counts}" + (f"\nreport: {html}" if html else ""))
    if not passed:
        raise Exit(1)
