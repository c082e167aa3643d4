"""Gives matplotlib our backend, and lets it draw Chinese, Japanese and Korean in any font.

The fonts are patched in as matplotlib is imported. The first theme that the code applies would undo
a setting in rcParams, and code that picks its own backend never imports ours.
"""

import os
import sys
from types import ModuleType
from typing import Any

from mayfly._run.imports import after_import

CJK_FONT = "WenQuanYi Micro Hei"

# The fonts that code names in order to get these scripts. Any name that is not ASCII counts too.
OTHER_CJK_FONTS = r"""(?ix)
    Sim(Hei|Sun|Kai|Fang) | KaiTi | FangSong | DengXian | YaHei | JhengHei | MingLiU | PingFang
    | Heiti | Songti | \bST(Song|Hei|Xihei|Kai) | WenQuanYi | AR\ PL | Arial\ Unicode
    | CJK | Source\ Han | Noto\ (Sans|Serif)\ (SC|TC|HK|JP|KR) | Droid\ Sans\ Fallback
    | Hiragino | Meiryo | Mincho | (MS|Yu|IPA\w*|Takao\w*|Apple|Malgun)\ ?P?Gothic
    | Nanum | Gulim | Batang | Dotum | Apple\ SD | [^\x00-\x7f]
"""


def cjk_font_files() -> list[str]:
    """Returns the font's file, or nothing in an operator's image that lacks it."""
    fonts = sys.modules["matplotlib.font_manager"].fontManager.ttflist
    return [font.fname for font in fonts if font.name == CJK_FONT][:1]


def is_worth_logging(record: Any) -> bool:
    """Is false of the complaint, for each label, that a font that ours replaces is missing."""
    import re

    message = record.getMessage()
    return "not found" not in message or not re.search(OTHER_CJK_FONTS, message)


def patch_font_manager(font_manager: ModuleType) -> None:
    """Patches the class, since matplotlib saves every attribute of its instance as JSON."""
    fallback = cjk_font_files()
    if not fallback:
        return
    find = font_manager.FontManager._find_fonts_by_props

    def find_with_fallback(
        manager: object, prop: object, fontext: str = "ttf", **options: object
    ) -> Any:
        found = find(manager, prop, fontext, **options)
        return [*found, *fallback] if fontext == "ttf" else found

    font_manager.FontManager._find_fonts_by_props = find_with_fallback
    font_manager._log.addFilter(is_worth_logging)


def patch_mathtext(mathtext: ModuleType) -> None:
    """A label with a formula in it takes all of its glyphs from mathtext's own fonts."""
    import unicodedata

    fallback = cjk_font_files()
    if not fallback:
        return
    get_glyph = mathtext.UnicodeFonts._get_glyph

    def get_with_fallback(fonts: Any, name: str, kind: str, symbol: str, *more: object) -> Any:
        if len(symbol) == 1 and unicodedata.east_asian_width(symbol) in ("W", "F", "H"):
            for font in (fonts._get_font(name), mathtext.get_font(fallback[0])):
                if font and font.get_char_index(ord(symbol)):
                    return font, ord(symbol), False
        return get_glyph(fonts, name, kind, symbol, *more)

    mathtext.UnicodeFonts._get_glyph = get_with_fallback


def install() -> None:
    os.environ["MPLBACKEND"] = "module://mayfly._display.figures"
    after_import("matplotlib.font_manager", patch_font_manager)
    after_import("matplotlib._mathtext", patch_mathtext)
