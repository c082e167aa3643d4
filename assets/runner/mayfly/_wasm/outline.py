"""Shows the screen what the code is made of, before any of it runs. See internal/guest/outline."""

import contextlib
import warnings
from types import CodeType

import _mayfly

from mayfly import _host
from mayfly._cells.hidden import hidden_code

# This instruction says that the outline of other code follows. See opElsewhere in program.go.
ELSEWHERE = bytes([15, 0, 0, 0])


def compile_cell(source: str, filename: str) -> tuple[CodeType, CodeType | None]:
    def review(outline: bytes) -> None:
        submit(outline + outline_magics(source))

    return _mayfly.compile_cell(source, filename, review if "screen" in _host.options else None)


def submit(outline: bytes) -> None:
    """Sends the outlines of the code, its Python inputs and its notebook's definitions.

    It returns only if the code may run here. Otherwise the host ends the instance.
    """
    outlines = [outline]
    if scripts := _host.options["screen"]:
        outlines += [outline_file(name) for name in scripts.split("\0")]
    if definitions := _host.options.get("definitions"):
        outlines += [outline_text(source) for source in definitions.split("\0") if source]
    _host.ask("screen", _host.pack(*outlines))


def outline_magics(source: str) -> bytes:
    """Outlines the code that the magics in the source will run, to follow its own outline."""
    if "get_ipython" not in source or "script" in _host.options:
        return b""
    outlines = []
    for piece in hidden_code(source):
        # What does not compile will not run, and what does will give its warnings then.
        with contextlib.suppress(SyntaxError), warnings.catch_warnings(action="ignore"):
            outlines.append(ELSEWHERE + _mayfly.outline(piece, "<magic>"))
    return b"".join(outlines)


def outline_text(source: str) -> bytes:
    try:
        return _mayfly.outline(source, "<definition>") + outline_magics(source)
    except Exception:  # What does not compile will not be defined again either.
        return b""


def outline_file(name: str) -> bytes:
    with open(name, "rb") as file:
        source = file.read()
    try:
        return _mayfly.outline(source, name) + outline_magics(source.decode(errors="replace"))
    except SyntaxError:  # It cannot be imported either, and the code may want it as text.
        return b""
