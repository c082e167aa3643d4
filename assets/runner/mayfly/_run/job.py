"""Runs a job's code as __main__ and reports how it went. Every engine uses this."""

import atexit
import builtins
import sys

from mayfly import _host, _ipython
from mayfly._display import rich
from mayfly._paths import DATA, FILENAME
from mayfly._run import errors, shutdown, values, workspace
from mayfly._run.program import Compiler, Program

RECURSION_LIMIT = 3000  # This is IPython's limit, which code written for notebooks relies on.


def prepare() -> None:
    """Does all that does not depend on the job, so that an engine can do it ahead."""
    import site

    site.setquit()
    site.sethelper()
    vars(builtins)["display"] = rich.display
    vars(builtins)["get_ipython"] = _ipython.get_ipython
    sys.modules["__main__"].__file__ = FILENAME
    sys.argv = [FILENAME]
    sys.path.append(DATA)  # It goes last, so that no input stands in for an installed module.
    sys.setrecursionlimit(RECURSION_LIMIT)


def receive() -> tuple[str, int]:
    """Takes the job from the host. Returns its source, and the limit on the bytes of a value."""
    fields = [field.decode() for field in _host.send(_host.JOB)]
    _host.options = {}
    while len(fields) > 2:
        value = fields.pop()
        _host.options[fields.pop()] = value
    code, limit = fields
    return code.removeprefix("\ufeff"), int(limit)


def run(source: str, limit: int, compile_cell: Compiler) -> None:
    if "wheels" in _host.options:
        from mayfly._run import wheels

        wheels.install(_host.options["wheels"])

    scope = vars(sys.modules["__main__"])
    exit_code = 0
    step = None
    try:
        program = Program(source, compile_cell)
        source = program.source
        workspace.enter()
        if "tools" in _host.options:
            from mayfly._tools import functions

            functions.install(_host.options["tools"], scope)
        if "notebook" in _host.options:
            from mayfly._notebook.step import Step

            # A step that fails to restore must not be saved, so it is assigned only afterwards.
            restoring = Step(scope)
            restoring.restore()
            step = restoring
        value = program.run(scope)
        if step:
            step.note_value(value)
        if value is not None:
            text = values.report(value, limit)
            rich.show_result(value, text)
    except BaseException as error:
        exit_code = errors.report(error, scope, limit)

    shutdown.join_threads()
    if step:
        step.note_open_figures()
    try:
        rich.show_open_figures()
    except Exception as error:
        if exit_code == 0:
            exit_code = errors.report(error, scope, limit)
    atexit._run_exitfuncs()
    shutdown.flush_files()

    # The scope is empty if memory ran out, and then there is nothing to save.
    if step and scope:
        step.save(source)
    _host.send(_host.EXIT, exit_code)
