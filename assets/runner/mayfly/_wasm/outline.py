"""Shows the screen what the code is made of, before any of it runs. See internal/guest/outline."""

from types import CodeType

import _mayfly

from mayfly import _host


def compile_cell(source: str, filename: str) -> tuple[CodeType, CodeType | None]:
    review = submit if "screen" in _host.options else None
    return _mayfly.compile_cell(source, filename, review)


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


def outline_text(source: str) -> bytes:
    try:
        return _mayfly.outline(source, "<definition>")
    except Exception:  # What does not compile will not be defined again either.
        return b""


def outline_file(name: str) -> bytes:
    with open(name, "rb") as file:
        source = file.read()
    try:
        return _mayfly.outline(source, name)
    except SyntaxError:  # It cannot be imported either, and the code may want it as text.
        return b""
