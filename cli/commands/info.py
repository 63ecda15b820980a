from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from .. import console
from .. import options as opt

if TYPE_CHECKING:
    from mt_labels.cache import Summary

_MOST_LISTED = 10


def info(
    cache: Annotated[str, Argument(help="The cache's folder or URL.")],
    verify: Annotated[
        bool, Option("--verify", help="Read and check every file. Exit with 1 on damage.")
    ] = False,
    json: opt.Json = False,
) -> None:
    """Show what a cache holds, and whether it is whole."""
    from mt_labels.cache import open_cache
    from mt_labels.cache.manifest import FORMAT_VERSION, REPAIR

    opened = open_cache(cache)
    if verify:
        with console.progress("Checking") as progress:
            damage = opened.verify(progress=progress)
    else:
        damage = opened.missing_parts()
    if json:
        report = opened.summary.to_dict()
        del report["photos_made"], report["targets_made"]
        state = {"whole": False if damage else verify or None, "damage": damage}
        console.say_json({"path": opened.path, "version": FORMAT_VERSION, **report, **state})
    else:
        console.say(f"{opened.path}: mt-labels cache, format version {FORMAT_VERSION}")
        say_summary(opened.summary)
        if damage:
            console.say("\n".join(["Damage:", *damage, REPAIR]))
        elif verify:
            console.say("Whole: every file matches its checksum.")
        else:
            console.say("All parts are there. Give --verify to check every file.")
    if damage:
        raise Exit(1)


def say_summary(summary: "Summary") -> None:
    settings = summary.settings
    console.say(f"Short side {settings.short_side}, mu {settings.mu}, stride {settings.stride}")
    rows: list[tuple[str, int]] = [("Photos", summary.photos)]
    rows += [(f"  {split}", count) for split, count in summary.splits.items()]
    if summary.splits and (rest := summary.photos - sum(summary.splits.values())):
        rows.append(("  no split", rest))
    if summary.negatives:
        rows.append(("Photos with no text, kept as negatives", summary.negatives))
    rows.append(("Instances", summary.instances))
    for fate, reasons in summary.outcomes.items():
        rows.append((f"  {fate}", sum(reasons.values())))
        if fate != "used":
            rows += [(f"    {reason}", count) for reason, count in reasons.items()]
    rows += [(f"Ignore mark {mark}", count) for mark, count in summary.marks.items()]
    if summary.characters:
        rows.append(("Characters", summary.characters))
    if summary.mined_characters:
        rows.append(("  mined by a model", summary.mined_characters))
    if summary.skipped_instances:
        rows.append(("Instances on skipped photos", summary.skipped_instances))
    console.say_table(rows)
    split_masks = [
        f"{'/'.join(filter(None, (place['split'], place['photo'])))}, "
        f"instance {place['instance']}: {place['pieces']} pieces"
        for place in summary.split_masks
    ]
    _say_list("Center masks in several pieces, all kept", split_masks)
    _say_list("Unlabelled photos, left out", summary.unlabelled)
    _say_list("Files that were not read as labels", summary.passed_over)
    _say_list("Unusable places, whose photos were skipped", summary.skipped)


def _say_list(title: str, entries: Sequence[object]) -> None:
    if entries:
        console.say(f"{title}: {len(entries):,}")
        for entry in entries[:_MOST_LISTED]:
            console.say(f"  {entry}")
        if len(entries) > _MOST_LISTED:
            console.say(f"  and {len(entries) - _MOST_LISTED:,} more, which --json lists")
