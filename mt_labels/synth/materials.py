"""The fonts, backgrounds and words that scenes are made from."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from mt_labels.errors import InputError
from mt_labels.io.files import PHOTO_SUFFIXES, named_files
from mt_labels.io.fonts import FONT_SUFFIXES, Font, open_font
from mt_labels.io.images import photo_size
from mt_labels.phrases import some
from mt_labels.results import Result

from .vocabulary import WORDS

Paths = str | Path | Iterable[str | Path]
LONGEST_WORD = 40

# Those of scikit-image's photos that come with its wheel and show no lettering.
_BUNDLED = ("brick.png", "chelsea.png", "coffee.png", "grass.png", "gravel.png", "ihc.png")
_BUNDLED_SKIES = ("hubble_deep_field.jpg", "moon.png")


@dataclass(frozen=True, repr=False)
class Materials(Result):
    fonts: Sequence[Font]
    backgrounds: Sequence[Path]
    words: Sequence[str] = ()
    """Empty for the built-in mix of sign words, numbers and random letters."""
    own_backgrounds: bool = False
    """The user's photos keep their colours, and every scene is on one of them."""
    notes: Sequence[str] = ()
    """What was passed over, and why."""


def load_materials(
    *, fonts: Paths = (), backgrounds: Paths = (), words: str | Path | None = None
) -> Materials:
    """Find and vet the materials. Fonts and backgrounds are files, or folders searched in depth.

    ``words`` is a UTF-8 file of words apart by white space. Whatever is not named comes from
    Pillow, a built-in list, and scikit-image if that is installed.
    """
    notes: list[str] = []
    given = _read_words(Path(words), notes) if words is not None else []
    paths = _find(fonts, FONT_SUFFIXES, "fonts")
    needed = given or [word.upper() for word in WORDS]
    opened = {path: open_font(path) for path in paths} or {Path("the bundled font"): Font()}
    usable = {p: font for p, font in opened.items() if font and any(map(font.draws, needed))}
    passed = [path.name for path in opened if path not in usable]
    if not usable:
        raise InputError(
            f"none of the words can be drawn with {some(passed)}: "
            "name a readable text font that has their letters with --fonts"
        )
    if passed:
        notes.append(f"passed over as unreadable, symbols or another script: {some(passed)}")
    drawn = {word: any(font.draws(word) for font in usable.values()) for word in set(given)}
    if lacking := sorted(word for word in drawn if not drawn[word]):
        notes.append(f"left out, since no font has all their letters: {some(lacking)}")
    photos = _find(backgrounds, PHOTO_SUFFIXES, "photos")
    for photo in photos:
        photo_size(photo)
    bundled = [] if photos else _bundled_photos()
    if not photos and not bundled:
        notes.append("backgrounds are colour washes; scikit-image or --backgrounds adds photos")
    return Materials(
        tuple(usable.values()),
        tuple(photos or bundled),
        tuple(word for word in given if drawn[word]),
        bool(photos),
        tuple(notes),
    )


def _read_words(path: Path, notes: list[str]) -> list[str]:
    try:
        words = unicodedata.normalize("NFC", path.read_text("utf-8-sig")).split()
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    # Glyphs are set one by one from the left, which would misdraw joined and stacked scripts.
    shaped = {
        c
        for c in set("".join(words))
        if unicodedata.category(c)[0] in "MC" or unicodedata.bidirectional(c) in ("R", "AL")
    }
    unfit = {word for word in words if len(word) > LONGEST_WORD or not shaped.isdisjoint(word)}
    why = f"over {LONGEST_WORD} characters, right to left, or with combining or control characters"
    if not words:
        raise InputError(f"{path}: no words in it; write one or more on each line")
    if unfit.issuperset(words):
        raise InputError(f"{path}: every word is {why}; use UTF-8 text in another script")
    if unfit:
        notes.append(f"left out as {why}: {some(sorted(unfit))}")
    return [word for word in words if word not in unfit]


def _find(places: Paths, suffixes: tuple[str, ...], kind: str) -> list[Path]:
    given = [places] if isinstance(places, str | Path) else places
    found = (file for place in given for file in named_files([place], suffixes, kind).values())
    return [Path(str(file)) for file in found]


def _bundled_photos() -> list[Path]:
    # Importing scikit-image, only to learn where it lies, would cost more than a demo's scenes.
    spec = find_spec("skimage")
    folder = Path(spec.origin).parent / "data" if spec and spec.origin else Path()
    return [folder / name for name in _BUNDLED + _BUNDLED_SKIES if (folder / name).is_file()]
