"""Fonts for exported pictures: Matplotlib's own, and installed ones for the characters that it lacks."""

from functools import cache, lru_cache
from pathlib import Path

from matplotlib import font_manager, ft2font, get_data_path

DEFAULT_FONT = str(Path(get_data_path(), "fonts/ttf/DejaVuSans.ttf"))


@lru_cache(maxsize=4096)
def font_for(character: str) -> str:
    """The path of a font that has this character, or the default if none does."""
    if character.isascii() or ord(character) in _characters(DEFAULT_FONT):
        return DEFAULT_FONT
    return next((path for path in _installed() if ord(character) in _characters(path)), DEFAULT_FONT)


def font_families(text: str) -> list[str]:
    """Those that Matplotlib needs for this text. Its own list of fonts lacks any that were installed after it."""
    return list(dict.fromkeys(_family(path) for path in [DEFAULT_FONT, *map(font_for, text)]))


@cache
def _family(path: str) -> str:
    font_manager.fontManager.addfont(path)
    return ft2font.FT2Font(path).family_name


@cache
def _installed() -> list[str]:
    """Regular styles first."""
    styles = ("bold", "italic", "oblique", "light", "thin", "serif", "mono")
    return sorted(font_manager.findSystemFonts(), key=lambda path: (sum(map(path.lower().count, styles)), path))


@lru_cache(maxsize=32)
def _characters(path: str) -> frozenset[int]:
    """None for a font that cannot be read, or cannot be drawn at every size, as one of coloured emoji."""
    try:
        font = ft2font.FT2Font(path)
    except (OSError, RuntimeError):
        return frozenset()
    return frozenset(font.get_charmap() if font.scalable else ())
