from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

from mt_labels.phrases import counted

from .. import console
from ..options import Html, Json, reads_labels

if TYPE_CHECKING:
    from mt_labels.diff import Diff

_MOST_SHOWN = 40


@reads_labels
def diff(
    before: Annotated[str, Argument(help="Any source of labels: the earlier version.")],
    after: Annotated[
        str | None, Argument(help="The later version. With --update, it defaults to the earlier.")
    ] = None,
    html: Html = None,
    json: Json = False,
    **reading: Any,
) -> None:
    """Show what changed between two versions of a label set."""
    from mt_labels.diff import diff_datasets
    from mt_labels.viz import reports

    if html:
        reports.claim_report(html)
    result = diff_datasets(before, after, **reading)
    if html:
        later = " with ".join([after or before, *(reading["update"] or ())])
        reports.write_diff_report(result, html, title=f"{before} to {later}")
    if json:
        return console.say_json(result.to_dict())
    _say_changes(result)
    if html:
        console.say(f"report: {html}")


def _say_changes(result: "Diff") -> None:
    shown = result.changes[:_MOST_SHOWN]
    if shown:
        console.say_table((change.sample.full_name, change.describe()) for change in shown)
    if rest := len(result.changes) - len(shown):
        console.say(f"and {rest:,} more; see --html or --json")
    console.say_list("Photos that only the later version has", result.photos_added)
    console.say_list("Photos that only the earlier version has", result.photos_removed)
    console.say_notes(result.notes)
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in result.counts.items() if count)
    changes, photos = (
        counted(len(result.changes), "change"),
        counted(result.photos_changed, "photo"),
    )
    console.say(
        f"{changes} on {photos}: {kinds}"
        if kinds
        else f"No change on {counted(result.photos, 'photo')}"
    )
