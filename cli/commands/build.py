from typing import Annotated

from typer import Option

from .. import console
from .. import options as opt


def build(
    source: opt.Source,
    out: Annotated[str, Option(help="The cache: a folder, or a URL such as s3://.")] = "cache.zarr",
    root: opt.Root = None,
    images: opt.Images = None,
    format: opt.Format = None,
    encoding: opt.Encoding = "utf-8-sig",
    split: opt.Split = None,
    val_share: opt.ValShare = None,
    seed: opt.Seed = 0,
    short_side: opt.ShortSide = None,
    mu: opt.Mu = 0.5,
    stride: opt.Stride = 1,
    skip_bad: opt.SkipBad = False,
    workers: opt.Workers = None,
    scheduler: Annotated[
        str | None, Option(help="Do the work on the Dask cluster at this address.")
    ] = None,
    json: opt.Json = False,
) -> None:
    """Make a zarr cache of photos, labels and MT targets.

    Run it again to resume or update.
    """
    from mt_labels.cache import build_cache
    from mt_labels.formats import read_dataset

    from .info import say_summary

    # The build stops on the problems that reading finds, and lists bad photos along with them.
    dataset = read_dataset(
        source, format, split, root=root, images=images, encoding=encoding, skip_bad=True
    )
    with console.progress("Building") as progress:
        summary = build_cache(
            dataset,
            out,
            short_side=short_side,
            mu=mu,
            stride=stride,
            val_share=val_share,
            seed=seed,
            workers=workers,
            skip_bad=skip_bad,
            scheduler=scheduler,
            progress=progress,
        )
    if json:
        console.say_json({"path": out, **summary.to_dict()})
        return
    console.say(f"Built {out} from {summary.format} labels")
    say_summary(summary)
    if min(summary.photos_made, summary.targets_made) < summary.photos:
        console.say(
            f"Redone: {summary.photos_made:,} photos, and targets for {summary.targets_made:,} "
            "photos. The rest was unchanged."
        )
