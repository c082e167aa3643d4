"""Does what the interpreter would do on its way out.

A sandbox is thrown away as soon as the job has ended, so the interpreter never shuts down.
"""

import _io
import _thread
import gc
import sys
from typing import Any

# The layers of an open file, in the order in which they are flushed. Text goes into
# compressors, and those go into buffers.
TEXT, COMPRESSOR, BUFFER = range(3)


def join_threads() -> None:
    """Waits for every thread that is not a daemon."""
    if _thread._count() and "threading" in sys.modules:
        sys.modules["threading"]._shutdown()


def flush_files() -> None:
    """Finishes the files that the code left open."""
    files = open_files()
    files.sort(key=layer)
    for file in files:
        finish(file, close=layer(file) == COMPRESSOR)
    finish(sys.stdout)
    finish(sys.stderr)


def finish(file: Any, close: bool = False) -> None:
    """A compressor writes its last block only when it is closed."""
    try:
        file.flush()
        if close:
            file.close()
    except Exception:
        return


def open_files() -> list[_io._IOBase]:
    # There are many objects and few types, so each type is tested only once.
    objects = gc.get_objects()
    file_types = {kind for kind in set(map(type, objects)) if issubclass(kind, _io._IOBase)}
    if not file_types:
        return []
    return [each for each in objects if type(each) in file_types]


def layer(file: object) -> int:
    if isinstance(file, _io._TextIOBase):
        return TEXT
    if type(file).__module__ in ("gzip", "bz2", "lzma"):
        return COMPRESSOR
    return BUFFER
