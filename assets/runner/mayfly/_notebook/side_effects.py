"""Keeps a definition that is run a second time from doing again what it did the first time.

Decorators, defaults and the bodies of classes are code. While they run again, what they print is
dropped, and they cannot read stdin, call tools or change the notebook's files. Their changes to
variables need no guard here: restoring gives them copies that it then throws away.

This is for honest code, and is no part of the sandbox.
"""

import builtins
import contextlib
import io
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any

from mayfly._notebook.codec import NotDataError
from mayfly._paths import DATA, HOME
from mayfly._tools import calls

Function = Callable[..., Any]


class StandIn:
    """Takes the place of a function. Code may keep it, so afterwards it acts as the original."""

    def __init__(self, original: Function, replacement: Function) -> None:
        self.original = original
        self.replacement: Function | None = replacement

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        if self.replacement is None:
            return self.original(*arguments, **options)
        return self.replacement(self.original, *arguments, **options)


def drop_text(_original: Function, text: str) -> int:
    return len(text)


def do_nothing(*_: Any, **__: Any) -> None:
    return None


def refuse_stdin(*_: Any, **__: Any) -> None:
    raise NotDataError("defining it again would read standard input")


def check_not_kept(path: Any) -> None:
    if isinstance(path, int):
        return
    if os.path.abspath(os.fsdecode(path)).startswith((DATA + "/", HOME + "/")):
        raise NotDataError("defining it again would change a file")


def open_to_read(original: Function, file: Any, mode: str = "r", *more: Any, **options: Any) -> Any:
    if set(mode) & set("wax+"):
        check_not_kept(file)
    return original(file, mode, *more, **options)


def change_other_files(original: Function, *paths: Any, **options: Any) -> Any:
    for path in paths:
        check_not_kept(path)
    return original(*paths, **options)


def replacements() -> list[tuple[object, str, Function]]:
    return [
        (sys.stdout, "write", drop_text),
        (sys.stderr, "write", drop_text),
        (builtins, "display", do_nothing),
        (builtins, "input", refuse_stdin),
        *((sys.stdin, name, refuse_stdin) for name in ("read", "readline", "readlines")),
        (builtins, "open", open_to_read),
        (io, "open", open_to_read),
        *((os, name, change_other_files) for name in ("remove", "unlink", "rename", "replace")),
    ]


@contextlib.contextmanager
def suppressed() -> Iterator[None]:
    installed = []
    for holder, name, replacement in replacements():
        # The step's code may have put anything in the place of a stream.
        with contextlib.suppress(AttributeError, TypeError):
            stand_in = StandIn(getattr(holder, name), replacement)
            inherited = name not in vars(holder)
            setattr(holder, name, stand_in)
            installed.append((holder, name, stand_in, inherited))
    try:
        with calls.closed("defining it again would call a tool again"):
            yield
    finally:
        for holder, name, stand_in, inherited in reversed(installed):
            stand_in.replacement = None
            if inherited:
                vars(holder).pop(name, None)
            else:
                setattr(holder, name, stand_in.original)
