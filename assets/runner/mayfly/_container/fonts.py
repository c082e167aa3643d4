"""Has matplotlib read each small font in one piece.

FreeType seeks and reads for every glyph. That is some 1,700 system calls for a small chart, and
a quarter of its time under gVisor.
"""

import functools
import io
import os
from typing import Any

from mayfly._run.imports import after_import

LARGEST_BUFFER = 1 << 20
CACHED_FONTS = 64  # This is as many as matplotlib keeps.


def open_buffered(path: Any, *arguments: Any, **options: Any) -> Any:
    """Gives a font a buffer that holds all of it. The font of last resort is hardly read."""
    is_font = isinstance(path, str) and path.endswith(".ttf") and "LastResort" not in path
    if is_font and arguments == ("rb",) and not options:
        size = os.path.getsize(path)
        if size < LARGEST_BUFFER:
            return open(path, "rb", buffering=max(size, io.DEFAULT_BUFFER_SIZE))
    return open(path, *arguments, **options)


def patch_font_manager(font_manager: Any) -> None:
    load = getattr(getattr(font_manager, "_get_font", None), "__wrapped__", None)
    if load is None:  # An operator's own image may have any version.
        return

    # A font that is given a file, and not a path, has no path to give to the PDF backend. So this
    # stands in for the function with which the font opens its own.
    @functools.lru_cache(CACHED_FONTS)
    def load_buffered(*arguments: object, **options: object) -> object:
        if io.open is not open:  # The code has replaced it, or another thread is in here.
            return load(*arguments, **options)
        vars(io)["open"] = open_buffered
        try:
            return load(*arguments, **options)
        finally:
            vars(io)["open"] = open

    font_manager._get_font = load_buffered
    os.register_at_fork(after_in_child=load_buffered.cache_clear)


def install() -> None:
    after_import("matplotlib.font_manager", patch_font_manager)
