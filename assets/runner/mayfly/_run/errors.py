"""Reports the exception that ended the code."""

import opcode
import sys
import traceback

from mayfly import _host
from mayfly._paths import FILENAME, RUNNER

# A long traceback keeps this many frames at each end.
FIRST_FRAMES = 20
LAST_FRAMES = 30

# Formatting an exception needs some stack, even if the code lowered the limit.
MIN_RECURSION_LIMIT = 1000


def report(error: BaseException, scope: dict[str, object], limit: int) -> int:
    """Sends the error, unless it is a clean exit, and returns the exit code."""
    if isinstance(error, SystemExit):
        return report_exit(error, limit)
    sys.setrecursionlimit(max(sys.getrecursionlimit(), MIN_RECURSION_LIMIT))
    exhausted = isinstance(error, MemoryError) and not raised_on_purpose(error)
    if exhausted:  # Reporting the error takes memory, so the code's values are freed first.
        traceback.clear_frames(error.__traceback__)
        scope.clear()
    try:
        message, trace = describe(error)
    except BaseException:
        message = "the exception could not be formatted"
        trace = ""
    send(error, message, trace, limit, exhausted)
    return 1


def report_exit(error: SystemExit, limit: int) -> int:
    """Treats the argument of sys.exit as the interpreter does, and returns the exit code."""
    if error.code is None or isinstance(error.code, int):
        code = (error.code or 0) & 0xFF
        message = f"the code exited with status {code}"
    else:
        code = 1
        message = str(error.code)
        print(message, file=sys.stderr)
    if code:
        send(error, message, "", limit, exhausted=False)
    return code


def send(error: BaseException, message: str, trace: str, limit: int, exhausted: bool) -> None:
    # Each text may run one character past the limit, so that the host sees that it has to cut.
    end = limit + 1
    name = type(error).__name__
    _host.send(_host.ERROR, name[:end], message[:end], line_of(error), trace[:end], exhausted)


def raised_on_purpose(error: BaseException) -> bool:
    """Is true of a MemoryError that came from a raise statement or from the parser.

    Any other MemoryError means that an allocation failed.
    """
    if isinstance(error, _host.ExhaustedError):
        return False
    if "source too complex" in str(error):
        return True
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    if last is None:
        return False
    instruction = last.tb_frame.f_code.co_code[last.tb_lasti]
    return instruction == opcode.opmap["RAISE_VARARGS"]


def line_of(error: BaseException) -> int:
    """Finds the innermost line of the job's own code."""
    if isinstance(error, SyntaxError) and error.filename == FILENAME:
        return error.lineno or 0
    line = 0
    for frame, number in traceback.walk_tb(error.__traceback__):
        if frame.f_code.co_filename == FILENAME:
            line = number or 0
    return line


def describe(error: BaseException) -> tuple[str, str]:
    """Returns the message and the traceback."""
    summary = traceback.TracebackException.from_exception(error, lookup_lines=False, compact=True)
    pending = [summary]
    while pending:
        link = pending.pop()
        link.stack[:] = shown_frames(link.stack)
        related = [link.__cause__, link.__context__, *(link.exceptions or ())]
        pending += [other for other in related if other]

    trace = "".join(summary.format())
    if isinstance(error, SyntaxError) and error.msg:
        return str(error.msg), trace
    # Unlike str(error), the summary has Python's "Did you mean" and survives a broken __str__.
    return str(summary), trace


def shown_frames(stack: list[traceback.FrameSummary]) -> list[traceback.FrameSummary]:
    """Leaves out the runner, whatever it used to start the code, and the middle of a long stack."""
    names = [frame.filename for frame in stack]
    start = 0
    if FILENAME in names and names[0].startswith(RUNNER):
        start = names.index(FILENAME)
    frames = [frame for frame in stack[start:] if not frame.filename.startswith(RUNNER)]
    left_out = len(frames) - FIRST_FRAMES - LAST_FRAMES
    if left_out > 1:
        gap = traceback.FrameSummary("...", 0, f"{left_out} more frames", line="")
        frames[FIRST_FRAMES:-LAST_FRAMES] = [gap]
    return frames
