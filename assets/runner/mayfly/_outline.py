"""Parses code for the screen, without running any of it. See internal/outline."""

import _mayfly

from . import _host, _run


def main() -> None:
    """Outlines the job's code, then each file that the host names."""
    code, *names = _host.unpack(_host.ask("sources"))
    source = code.decode().removeprefix("\ufeff")
    _run.remember(source)
    outlines = [_mayfly.outline(source, _run.FILENAME), *map(outline_file, names)]
    _host.ask("outlines", _host.pack(*outlines))


def outline_file(name: bytes) -> bytes:
    with open(name, "rb") as file:
        source = file.read()
    try:
        return _mayfly.outline(source, name.decode())
    except SyntaxError:  # it cannot be imported either, and the code may want it as text
        return b""
