"""Reports the exception that ended the code."""

import opcode
import sys
import traceback

from mayfly import _host
from mayfly._paths import FILENAME, RUNNER

FIRST_FRAMES, LAST_FRAMES = 20, 30


def report(error: BaseException, scope: dict[str, object], limit: int) -> int:
    """Sends the error, unless it is a clean exit, and returns the exit code."""
    if isinstance(error, SystemExit):
        return report_exit(error, limit)
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 1000))
    exhausted = isinstance(error, MemoryError) and not raised_on_purpose(error)
    if exhausted:  # make room to say so
        traceback.clear_frames(error.__traceback__)
        scope.clear()
    try:
        message, trace = describe(error)
    except BaseException:
        message, trace = "the exception could not be formatted", ""
    send(error, message, trace, limit, exhausted)
    return 1


def report_exit(error: SystemExit, limit: int) -> int:
    if error.code is None or isinstance(error.code, int):
        code = (error.code or 0) & 0xFF
        message = f"the code exited with status {code}"
    else:
        code, message = 1, str(error.code)
        print(message, file=sys.stderr)
    if code:
        send(error, message, "", limit, exhausted=False)
    return code


def send(error: BaseException, message: str, trace: str, limit: int, exhausted: bool) -> None:
    # One past the limit, so that the host sees that it has to cut.
    name, message, trace = (text[: limit + 1] for text in (type(error).__name__, message, trace))
    _host.send(_host.ERROR, name, message, line_of(error), trace, exhausted)


def raised_on_purpose(error: BaseException) -> bool:
    """Tells "raise MemoryError", and the parser's like of it, from an allocation that failed."""
    if isinstance(error, _host.ExhaustedError):
        return False
    if "source too complex" in str(error):
        return True
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    if last is None:
        return False
    return last.tb_frame.f_code.co_code[last.tb_lasti] == opcode.opmap["RAISE_VARARGS"]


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
        pending += filter(None, (link.__cause__, link.__context__, *(link.exceptions or ())))
    # Unlike str(error), the summary has Python's "Did you mean" and survives a broken __str__.
    message = error.msg if isinstance(error, SyntaxError) and error.msg else summary
    return str(message), "".join(summary.format())


def shown_frames(stack: list[traceback.FrameSummary]) -> list[traceback.FrameSummary]:
    """Leaves out the runner, whatever it used to start the code, and the middle of a long stack."""
    names = [frame.filename for frame in stack]
    start = names.index(FILENAME) if FILENAME in names and names[0].startswith(RUNNER) else 0
    frames = [frame for frame in stack[start:] if not frame.filename.startswith(RUNNER)]
    left_out = len(frames) - FIRST_FRAMES - LAST_FRAMES
    if left_out > 1:
        gap = traceback.FrameSummary("...", 0, f"{left_out} more frames", line="")
        frames[FIRST_FRAMES:-LAST_FRAMES] = [gap]
    return frames
