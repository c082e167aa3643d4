"""Shows the screen what the code is made of, before any of it runs. See internal/guest/outline."""

from types import CodeType

import _mayfly

from mayfly import _host


def compile_cell(source: str, filename: str) -> tuple[CodeType, CodeType | None]:
    return _mayfly.compile_cell(source, filename, submit if "screen" in _host.options else None)


def submit(outline: bytes) -> None:
    """Returns only if the code may run here: otherwise the host ends the instance."""
    outlines = [outline]
    for option, read in (("screen", outline_file), ("definitions", outline_text)):
        if listed := _host.options.get(option):
            outlines += [read(each) for each in listed.split("\0") if each]
    _host.ask("screen", _host.pack(*outlines))


def outline_text(source: str) -> bytes:
    try:
        return _mayfly.outline(source, "<definition>")
    except Exception:  # then it is not defined again
        return b""


def outline_file(name: str) -> bytes:
    with open(name, "rb") as file:
        source = file.read()
    try:
        return _mayfly.outline(source, name)
    except SyntaxError:  # it cannot be imported either, and the code may want it as text
        return b""
