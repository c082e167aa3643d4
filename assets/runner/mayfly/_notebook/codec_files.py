"""Files in /mnt/data that the code has opened. A later step opens them again, at the same place."""

import gc
import io
import os
import sys
from typing import Any

from mayfly._notebook.codec import Node, NotDataError, Reader, Writer, not_data, register_code
from mayfly._notebook.gaps import Gap
from mayfly._paths import DATA, HOME

BUFFERED_TYPES = (io.BufferedReader, io.BufferedWriter, io.BufferedRandom)

# While a definition is run again, io.open refuses to write. Opening a file again changes nothing.
open_file = io.open


def kept_name(raw: Any) -> str:
    """Returns the name of a raw file, which must lead to it from the working folder."""
    if type(raw) is not io.FileIO or not isinstance(raw.name, (str, os.PathLike)):
        raise NotDataError("it is open on something other than a file")
    name = os.fspath(raw.name)
    path = os.path.normpath(os.path.join(DATA, name))
    if not path.startswith((DATA + "/", HOME + "/")):
        raise NotDataError("it is a file outside the working folder")
    if not raw.closed and not (os.path.isfile(path) and is_same_file(raw, path)):
        raise NotDataError("its file has been moved or removed")
    return name


def is_same_file(raw: io.FileIO, path: str) -> bool:
    return os.path.samestat(os.fstat(raw.fileno()), os.stat(path))


def write_binary(writer: Writer, file: Any) -> list[Node]:
    name = kept_name(getattr(file, "raw", file))
    return [name, file.mode, type(file) is not io.FileIO, None if file.closed else file.tell()]


def read_binary(_: Reader, name: str, mode: str, is_buffered: bool, at: int | None) -> Any:
    return reopen(name, mode, at, buffering=-1 if is_buffered else 0)


def reopen(name: str, mode: str, at: int | None, **options: Any) -> Any:
    """Opens a file without changing it. With no place to go to, it closes it again."""

    def open_as_it_is(path: str, flags: int) -> int:
        if at is None:
            return os.open(path, os.O_RDONLY)
        return os.open(path, flags & ~(os.O_CREAT | os.O_EXCL | os.O_TRUNC))

    try:
        file = open_file(name, mode, opener=open_as_it_is, **options)
    except OSError as error:
        return Gap(f"the file {name}", f"it cannot be opened again: {error.strerror}")
    if at is None:
        file.close()
    else:
        file.seek(at)
    return file


def write_text(writer: Writer, file: Any) -> list[Node]:
    """Writes a file that open made, or names a standard stream."""
    for stream in ("stdin", "stdout", "stderr"):
        if getattr(sys, stream) is file:
            return [writer.refer_to(file)]
    if not hasattr(file, "mode"):
        raise not_data(file)
    name = kept_name(getattr(file.buffer, "raw", None))
    options = {"encoding": file.encoding, "errors": file.errors, "newline": newline_of(file)}
    try:
        at = None if file.closed else file.tell()
    except OSError:
        raise NotDataError("a loop has read part of the file, which hides its place") from None
    return [name, file.mode, options, at]


def newline_of(file: Any) -> str | None:
    """Finds open's argument among the objects that the file holds, since no attribute has it."""
    held = gc.get_referents(file)
    texts = [each for each in held if type(each) is str and each in ("", "\n", "\r", "\r\n")]
    return texts[0] if texts else None


def read_text(reader: Reader, name: str, *fields: Any) -> Any:
    if not fields:
        return reader.definition(name)
    mode, options, at = fields
    return reopen(name, mode, at, **options)


register_code(
    "file", lambda value: type(value) in (io.FileIO, *BUFFERED_TYPES), write_binary, read_binary
)
register_code("text file", io.TextIOWrapper, write_text, read_text)
