"""A font for any text, from those on this computer."""

import os
import re
from functools import cache, lru_cache
from pathlib import Path

from PIL import ImageFont

FONT_VARIABLE = "MT_LABELS_FONTS"
_FOLDERS = (
    *("/usr/share/fonts", "/usr/local/share/fonts", "~/.fonts", "~/.local/share/fonts"),
    *("/System/Library/Fonts", "/Library/Fonts", "~/Library/Fonts", "$WINDIR/Fonts"),
)
_STYLED = re.compile(r"bold|italic|oblique|light|thin|black|condensed|mono|serif|math|emoji", re.I)
Face = ImageFont.FreeTypeFont | ImageFont.ImageFont


def setting(text: str, size: int, most: int = 40) -> tuple[str, Face]:
    """The text as one short line, and the font that has most of it. What that lacks becomes ?."""
    line = " ".join(text.split())
    line = "".join(c if c.isprintable() else "?" for c in line[:most]) + "..." * (len(line) > most)
    if line.isascii():
        return line, font(size)
    fonts = _installed(os.environ.get(FONT_VARIABLE, ""))
    letters = set(line) - {" "}
    choices = dict.fromkeys(_first_with(letter, fonts) for letter in sorted(letters))
    best = max(choices, key=lambda path: sum(_has(path, letter) for letter in letters))
    return "".join(c if c == " " or _has(best, c) else "?" for c in line), font(size, best)


@lru_cache(maxsize=256)
def font(size: int, path: Path | None = None) -> Face:
    """None is the font that Pillow bundles."""
    return ImageFont.truetype(path, size) if path else ImageFont.load_default(size)


@cache
def _installed(named: str) -> tuple[Path, ...]:
    """Those that the user names come first, and then the plainest."""
    from mt_labels.io.fonts import FONT_SUFFIXES

    found: list[Path] = []
    for group in (filter(None, named.split(os.pathsep)), _FOLDERS):
        places = [Path(os.path.expandvars(place)).expanduser() for place in group]
        files = (file for place in places for file in (place, *place.rglob("*")))
        fonts = [file for file in files if file.suffix.lower() in FONT_SUFFIXES]
        found += sorted(fonts, key=lambda file: (len(_STYLED.findall(file.stem)), file))
    return tuple(found)


@lru_cache(maxsize=8192)
def _first_with(letter: str, fonts: tuple[Path, ...]) -> Path | None:
    return next((path for path in fonts if _has(path, letter)), None)


def _has(path: Path | None, letter: str) -> bool:
    from mt_labels.io.fonts import Font

    try:
        return Font(path).draws(letter)
    except (OSError, ValueError):  # A broken font, or one of bitmaps.
        return False
