"""Takes some steps with no host, so that CPython has specialized this package in a snapshot.

Code that is not yet specialized is written to as it runs, and each run would pay for copying the
pages that it is on.
"""

import json
import linecache
import sys
import warnings
from typing import Any

from mayfly import _host
from mayfly._notebook.definitions import filename_of
from mayfly._notebook.step import Step
from mayfly._run import imports

ROUNDS = 20
FUNCTION = "def f(x, y=1):\n    return x + y\n"
CODE = "n = f(n)\nitems.append({'a': (n, 1.5)})\nvalue = [n]\n"
GROUPS = [
    {"names": ["n"], "uses": [], "data": '[["n", 1]]'},
    {"names": ["items"], "uses": [], "data": '[["items", ["list", [["dict", ["a"], [1]]]]]]'},
]

FRAME_ROUNDS = 10
MAKE_FRAME = """
import pandas
frame = pandas.DataFrame({"k": ["a", "b"], "n": [1, 2], "x": [0.5, 1], "y": [True, False]})
frame["day"] = pandas.to_datetime(frame["n"])
total = frame["x"].sum()
value = None
"""
USE_FRAME = "value = frame.groupby('k')['n'].sum()\n"


def take_step(code: str, groups: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Runs code that sets value. Returns the groups that it leaves, as a plan has them."""
    plan: dict[str, Any] = {
        **{name: [] for name in ("submodules", "modules", "files", "written", "blocked")},
        "imports": {"json": ["json", ""]},
        "definitions": {"f": FUNCTION},
        "groups": groups,
        "parts": {},
        "format": 2,
        "code": True,
        "result": "result:1",
    }
    requests = []

    def transport(kind: int, payload: bytes) -> bytes:
        requests.append(_host.unpack(payload)[1])
        return _host.pack("", json.dumps(plan))

    _host.transport = transport
    scope = {"__name__": "__main__", "__builtins__": __builtins__}
    step = Step(scope)
    step.restore()
    exec(code, scope)
    step.note_value(scope.pop("value"))
    step.note_open_figures()
    step.save(code)
    saved = json.loads(requests[-1])["groups"]
    return [
        {"names": list(each.get("types", ())), "uses": [], "data": each["data"]} for each in saved
    ]


def warm_up() -> None:
    """Leaves the host's transport changed, and nothing else."""
    adapters = {name: list(each) for name, each in imports.finder.adapters.items()}
    add_filter = vars(warnings)["_add_filter"]

    for _ in range(ROUNDS):
        take_step(CODE, GROUPS)
    if "pandas" in sys.modules:
        with_frame = take_step(MAKE_FRAME, [])
        for _ in range(FRAME_ROUNDS):
            take_step(USE_FRAME, with_frame)

    imports.finder.adapters = adapters
    vars(warnings)["_add_filter"] = add_filter
    del linecache.cache[filename_of("f")]
