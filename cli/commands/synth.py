from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

from .. import console
from ..options import Json, Seed, Workers


def synth(
    out: Annotated[Path, Option(help="A new folder, or one of earlier scenes to replace.")] = Path(
        "scenes"
    ),
    count: Annotated[int, Option(min=1, help="How many scenes.")] = 100,
    seed: Seed = 0,
    size: Annotated[str, Option(help="A side in pixels, or WIDTHxHEIGHT.")] = "512",
    fonts: Annotated[
        list[Path] | None, Option(help="A font file or folder; may be repeated.")
    ] = None,
    backgrounds: Annotated[
        list[Path] | None, Option(help="A photo with no text in it, or a folder; may be repeated.")
    ] = None,
    words: Annotated[Path | None, Option(help="A UTF-8 file of words, drawn as written.")] = None,
    workers: Workers = None,
    json: Json = False,
) -> None:
    """Make scenes with exact word and character labels."""
    sides = [side.strip() for side in size.lower().replace("×", "x").split("x")]
    if len(sides) > 2 or not all(side.isdecimal() for side in sides):
        raise BadParameter(f"{size!r} is not like 512 or 640x480", param_hint="--size")

    from mt_labels.synth import load_materials, write_scenes

    materials = load_materials(fonts=fonts or (), backgrounds=backgrounds or (), words=words)
    with console.progress("Making scenes") as progress:
        samples = write_scenes(
            out,
            count,
            seed=seed,
            size=(int(sides[-1]), int(sides[0])),
            materials=materials,
            workers=workers,
            progress=progress,
        )
    counts = {
        "scenes": len(samples),
        "words": sum(len(sample.polygons) for sample in samples),
        "characters": sum(len(sample.characters or ()) for sample in samples),
        "fonts": len(materials.fonts),
        "backgrounds": len(materials.backgrounds),
    }
    if json:
        return console.say_json({"out": out, **counts, "notes": samples.notes})
    console.say_table(counts.items())
    console.say_notes(samples.notes)
    console.say(f"Wrote {out}")
