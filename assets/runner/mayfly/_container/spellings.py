"""Lets code find an input whose name is decomposed, as on a Mac, by its composed spelling.

The wasm engine's file system does this itself. A tmpfs cannot, and a second link would put the
file in a listing twice. So Python's own ways to reach a file are wrapped, and only in a job that
has such an input. A library that opens a file from C needs the name as it was given.
"""

import builtins
import functools
import glob
import io
import os
import sqlite3
import unicodedata
from collections.abc import Callable
from os import lstat
from typing import Any

# The first argument of each of these is a path.
OS_FUNCTIONS = """
    access chdir chmod listdir lstat mkdir open readlink remove rmdir scandir stat truncate unlink
    utime
""".split()

# For each composed spelling, the name of a file or a folder as it was given.
given_names: dict[str, str] = {}


def exists(path: str) -> bool:
    try:
        lstat(path)  # This is the one from before it was wrapped.
    except (OSError, ValueError):
        return False
    return True


def as_given(path: Any) -> Any:
    """Respells each part of a path that is there only under its given name."""
    text = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not isinstance(text, str) or text.isascii():
        return path
    parts = text.split("/")
    for i, part in enumerate(parts):
        if part not in given_names or exists("/".join(parts[: i + 1])):
            continue
        if exists("/".join([*parts[:i], given_names[part]])):
            parts[i] = given_names[part]
    respelled = "/".join(parts)
    return path if respelled == text else respelled


class Respelling:
    """Wraps a function that takes a path. Like a built-in, it does not bind as a method."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        functools.update_wrapper(self, function)

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        if arguments and options.get("dir_fd") is None:
            arguments = (as_given(arguments[0]), *arguments[1:])
        return self.function(*arguments, **options)


class RespellingRename(Respelling):
    def __call__(self, src: Any, dst: Any, **options: Any) -> Any:
        source = as_given(src)
        target = as_given(dst)
        if os.fspath(target) == os.fspath(source):  # The code is changing the spelling.
            target = dst
        return self.function(source, target, **options)


def install(names: list[str]) -> None:
    """Takes the names of the files and folders that are not composed."""
    for name in names:
        given_names.setdefault(unicodedata.normalize("NFC", name), name)

    for name in OS_FUNCTIONS:
        setattr(os, name, Respelling(getattr(os, name)))
    for name in ("rename", "replace"):
        setattr(os, name, RespellingRename(getattr(os, name)))
    vars(builtins)["open"] = vars(io)["open"] = Respelling(io.open)
    vars(sqlite3)["connect"] = Respelling(sqlite3.connect)

    # pathlib's glob took these two from os when it was imported.
    globber = vars(glob)["_StringGlobber"]
    globber.lstat = os.lstat
    globber.scandir = os.scandir
