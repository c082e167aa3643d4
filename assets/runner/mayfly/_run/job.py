"""Runs a job's code as __main__ and reports how it went. Every engine uses this."""

import _io
import _thread
import atexit
import builtins
import gc
import sys
from collections.abc import Callable
from types import CodeType

from mayfly import _host
from mayfly._display import rich as _display
from mayfly._paths import DATA, FILENAME
from mayfly._run import errors as _errors
from mayfly._run import source as _source
from mayfly._run import values as _values

COROUTINE = 0x80  # inspect.CO_COROUTINE
TEXT, COMPRESSOR, BUFFER = range(3)

# Compiles (source, filename) to its statements, and its last one apart if that is an expression.
Compiler = Callable[[str, str], tuple[CodeType, CodeType | None]]


def prepare() -> None:
    """Does all that does not depend on the job, so that an engine can do it ahead."""
    import site

    site.setquit()
    site.sethelper()
    vars(builtins)["display"] = _display.display
    sys.modules["__main__"].__file__ = FILENAME
    sys.argv = [FILENAME]
    sys.path.append(DATA)  # last: a file must not stand in for an installed module
    sys.setrecursionlimit(3000)  # as notebooks have it


def evaluate(parts: list[CodeType], scope: dict[str, object]) -> object:
    """Runs each part, and returns the value of the last."""
    if any(part.co_flags & COROUTINE for part in parts):
        import asyncio

        return asyncio.run(evaluate_awaiting(parts, scope))
    for part in parts:
        value = eval(part, scope)
    return value


async def evaluate_awaiting(parts: list[CodeType], scope: dict[str, object]) -> object:
    for part in parts:
        value = eval(part, scope)
        if part.co_flags & COROUTINE:
            value = await value
    return value


def flush_files() -> None:
    """Finishes the files that the code left open, as shutting the interpreter down would."""
    objects = gc.get_objects()
    kinds = {kind for kind in set(map(type, objects)) if issubclass(kind, _io._IOBase)}
    files = [each for each in objects if type(each) in kinds] if kinds else []
    # Text goes into compressors, which must be closed, and those into buffers.
    for file in (*sorted(files, key=layer), sys.stdout, sys.stderr):
        try:
            file.flush()
            if layer(file) == COMPRESSOR:
                file.close()
        except Exception:
            continue


def layer(file: object) -> int:
    if isinstance(file, _io._TextIOBase):
        return TEXT
    return COMPRESSOR if type(file).__module__ in ("gzip", "bz2", "lzma") else BUFFER


def run(compile_cell: Compiler) -> None:
    code, value_limit, *options = _host.send(_host.JOB)
    texts = map(bytes.decode, options)
    _host.options = dict(zip(texts, texts, strict=True))
    if "wheels" in _host.options:
        from mayfly._run import wheels as _wheels

        _wheels.install(_host.options["wheels"])
    limit = int(value_limit)
    scope = vars(sys.modules["__main__"])
    exit_code, step = 0, None
    source = code.decode().removeprefix("\ufeff")
    try:
        _source.remember(source, FILENAME)
        parts = [part for part in compile_cell(source, FILENAME) if part]
        if "notebook" in _host.options:
            from mayfly._notebook import step as _notebook

            restoring = _notebook.Step(scope)
            restoring.restore()
            step = restoring
        value = evaluate(parts, scope)
        if value is not None:
            _values.report(value, limit)
            _display.show_figure(value)
    except BaseException as error:
        exit_code = _errors.report(error, scope, limit)
    if _thread._count() and "threading" in sys.modules:
        sys.modules["threading"]._shutdown()  # waits for all but daemons
    try:
        _display.show_open_figures()
    except Exception as error:
        exit_code = exit_code or _errors.report(error, scope, limit)
    atexit._run_exitfuncs()
    flush_files()
    if step and scope:  # which is cleared if memory ran out
        step.save(source)
    _host.send(_host.EXIT, exit_code)
