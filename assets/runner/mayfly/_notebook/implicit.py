"""The values that a kernel keeps though no variable has them: results, and the current figure.

The host keeps each as a variable with a colon in its name, and says which ones the code wants.
"""

import sys
from typing import Any

from mayfly._notebook.codec import library_of
from mayfly._notebook.groups import Member
from mayfly._notebook.restoring import Restorer

FIGURE = "figure:current"

# Storing a result with more elements would slow every step that shows one.
MAX_RESULT_SIZE = 250_000


class Implicit:
    def __init__(self, restorer: Restorer) -> None:
        self.plan = restorer.plan
        self.scope = restorer.scope
        self.restored = restorer.implicit
        self.given: dict[str, Any] = {}  # These are the values that "_" and its kin were given.
        self.value: Any = None
        self.figure: Any = None
        self.left: dict[str, str] = {}

    def restore(self) -> None:
        for alias, name in self.plan.get("results", {}).items():
            if name in self.restored:
                self.given[alias] = self.restored[name]
            elif not name:  # There has been no such result yet, and IPython starts with this.
                self.given[alias] = ""
        self.scope |= self.given

        use = self.plan.get("figure")
        if use == "reopen" and FIGURE in self.restored:
            reopen(self.restored.pop(FIGURE))
        elif use == "drop":
            self.restored.pop(FIGURE, None)

    def note_open_figure(self) -> None:
        helpers = sys.modules.get("matplotlib._pylab_helpers")
        manager = helpers and helpers.Gcf.get_active()
        if manager and "format" in self.plan:
            self.figure = manager.canvas.figure

    def members(self) -> list[Member]:
        """Also takes out of the scope the results that the code has not replaced."""
        for alias, value in self.given.items():
            if self.scope.get(alias) is value:
                del self.scope[alias]

        values = dict(self.restored)
        if self.figure is not None:
            values[FIGURE] = self.figure
        name = self.plan.get("result")
        if name and self.value is not None:
            if self.is_too_big(self.value):
                self.left[name] = "a result of this size is kept only if a variable has it"
            else:
                values[name] = self.value

        ordered = sorted(values.items(), key=lambda item: item[0] != FIGURE)
        return [Member(name, {name: value}, is_optional=name != FIGURE) for name, value in ordered]

    def is_too_big(self, value: Any) -> bool:
        is_array = library_of(value) in ("numpy", "pandas") and hasattr(type(value), "shape")
        size = getattr(value, "size", None) if is_array else None
        if not isinstance(size, int) or size <= MAX_RESULT_SIZE:
            return False
        return not any(value is each for each in self.scope.values())

    def amend(self, report: dict[str, Any]) -> None:
        for name, reason in self.left.items():
            report["variables"][name] = {"kind": "left", "reason": reason}


def reopen(figure: Any) -> None:
    """Makes the figure pyplot's current one."""
    import matplotlib.pyplot as plt
    from matplotlib._pylab_helpers import Gcf

    manager = plt._get_backend_mod().new_figure_manager_given_figure(1, figure)
    Gcf._set_new_active_manager(manager)
