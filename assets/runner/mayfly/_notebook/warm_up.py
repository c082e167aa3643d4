"""Takes some steps with no host, so that CPython has specialized this package in a snapshot.

Code that is not yet specialized is written to as it runs, and each run would pay for copying the
pages that it is on.
"""

import json
import linecache
from typing import Any

from mayfly import _host
from mayfly._notebook.definitions import filename_of
from mayfly._notebook.step import Step

ROUNDS = 20
FUNCTION = "def f(x, y=1):\n    return x + y\n"
CODE = "n = f(n)\nitems.append({'a': (n, 1.5)})\n"
GROUPS = [
    {"names": ["n"], "uses": [], "data": '[["n", 1]]'},
    {"names": ["items"], "uses": [], "data": '[["items", ["list", [["dict", ["a"], [1]]]]]]'},
]


def warm_up() -> None:
    """Leaves the host's transport changed, and nothing else."""
    plan: dict[str, Any] = {
        **{name: [] for name in ("submodules", "modules", "files", "written", "blocked")},
        "imports": {"json": ["json", ""]},
        "definitions": {"f": FUNCTION},
        "groups": GROUPS,
        "parts": {},
    }
    reply = _host.pack("", json.dumps(plan))
    _host.transport = lambda kind, payload: reply
    for _ in range(ROUNDS):
        scope = {"__name__": "__main__", "__builtins__": __builtins__}
        step = Step(scope)
        step.restore()
        exec(CODE, scope)
        step.note_open_figures()
        step.save(CODE)
    del linecache.cache[filename_of("f")]
