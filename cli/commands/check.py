from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from ..console import progress, say, say_json
from ..options import Encoding, Format, Images, Json, Mu, Root, ShortSide, Source, Split, Stride

_SHOWN = {"error": 10, "warning": 3, "note": 1}


def check(
    source: Source,
    short_side: ShortSide = None,
    mu: Mu = 0.5,
    stride: Stride = 1,
    html: Annotated[Path | None, Option(help="Write a report with a crop of each finding.")] = None,
    strict: Annotated[bool, Option("--strict", help="Exit with 1 on warnings too.")] = False,
    split: Split = None,
    root: Root = None,
    images: Images = None,
    format: Format = None,
    encoding: Encoding = "utf-8-sig",
    json: Json = False,
) -> None:
    """Find faults in labels, and what a size and stride cost. Exits with 1 on errors."""
    from mt_labels.checks import KINDS, check_dataset
    from mt_labels.formats import read_dataset

    dataset = read_dataset(
        source, format, split, root=root, images=images, encoding=encoding, skip_bad=True
    )
    with progress("Checking") as advance:
        result = check_dataset(
            dataset, short_side=short_side, mu=mu, stride=stride, progress=advance
        )
    if html:
        from mt_labels.viz.reports import write_check_report

        write_check_report(result, html, title=source)
    summary, passed = result.summary(), result.passed(strict=strict)
    if json:
        say_json({"passed": passed, **summary})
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
        say("\n".join(result.verdict()))
        counts = "errors {errors:,}, warnings {warnings:,}, notes {notes:,}".format(**summary)
        say(f"{'Passed' if passed else 'Failed'}: {counts}" + (f"\nreport: {html}" if html else ""))
    if not passed:
        raise Exit(1)
