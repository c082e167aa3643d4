"""Runs the cells on stdin in one scope, and gives the text of each one's value.

That is None for a cell that failed, and TOO_SLOW for one that ran out of time, which is the last.
"""

import json
import signal
import sys
from typing import Any, NoReturn

from mayfly._container import worker
from mayfly._run import values

CELL_SECONDS = 5
LONGEST_TEXT = 1 << 26
TOO_SLOW = "\0"


class TooSlow(BaseException):
    pass


def give_up(*_: object) -> NoReturn:
    raise TooSlow


def run(cell: str, scope: dict[str, Any]) -> str:
    statements, last = worker.compile_cell(cell, "<cell>")
    exec(statements, scope)
    value = None if last is None else eval(last, scope)
    return "" if value is None else values.text_of(value, LONGEST_TEXT)


signal.signal(signal.SIGVTALRM, give_up)
scope = {"__name__": "__main__"}
texts: list[str | None] = []
for cell in json.load(sys.stdin):
    signal.setitimer(signal.ITIMER_VIRTUAL, CELL_SECONDS)
    try:
        texts.append(run(cell, scope))
    except TooSlow:
        texts.append(TOO_SLOW)
        break
    except BaseException:
        texts.append(None)
signal.setitimer(signal.ITIMER_VIRTUAL, 0)
texts
