"""Runs the cells on stdin in one scope. Gives the text of each one's value, or None if it failed."""

import json
import sys

from mayfly import _values, _worker

cells, texts = json.load(sys.stdin), []
scope = {"__name__": "__main__"}
for cell in cells:
    try:
        statements, last = _worker.compile_cell(cell, "<cell>")
        exec(statements, scope)
        value = last and eval(last, scope)
        texts.append("" if value is None else _values.text_of(value, 1 << 26))
    except BaseException:
        texts.append(None)
texts
