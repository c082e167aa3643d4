"""Runs the cells on stdin in one scope. Gives the text of each one's value, or None if it failed."""

import json
import signal
import sys

from mayfly._container import worker as _worker
from mayfly._run import values as _values


class TooSlow(BaseException):
    pass


def give_up(*_):
    raise TooSlow


signal.signal(signal.SIGVTALRM, give_up)
cells, texts = json.load(sys.stdin), []
scope = {"__name__": "__main__"}
for cell in cells:
    signal.setitimer(signal.ITIMER_VIRTUAL, 5)
    try:
        statements, last = _worker.compile_cell(cell, "<cell>")
        exec(statements, scope)
        value = last and eval(last, scope)
        texts.append("" if value is None else _values.text_of(value, 1 << 26))
    except TooSlow:
        texts.append("\0")
        break
    except BaseException:
        texts.append(None)
signal.setitimer(signal.ITIMER_VIRTUAL, 0)
texts
