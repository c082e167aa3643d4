"""The filters of warnings that the code has added. See settings."""

import builtins
import re
import sys
import warnings
from typing import Any

from mayfly._notebook.held_code import HeldCode
from mayfly._notebook.settings_libraries import Setting

ACTIONS = ("always", "default", "error", "ignore", "module", "once")

Filter = tuple[Any, ...]

module: Any = warnings  # Its private functions have no types.
add_filter = module._add_filter


class NamedCategory(type):
    """Stands for a category by its name, so that a filter need not import the category's module."""

    def __subclasscheck__(cls, category: type) -> bool:
        return any(name_of(base) == name_of(cls) for base in category.__mro__)


def name_of(category: Any) -> list[str]:
    return [category.__module__, category.__qualname__]


def find_category(module_name: str, name: str) -> type:
    holder = builtins if module_name == "builtins" else sys.modules.get(module_name)
    found = vars(holder).get(name) if holder else None
    if isinstance(found, type) and issubclass(found, Warning):
        return found
    return NamedCategory(name, (Warning,), {"__module__": module_name})


def is_importing_library() -> bool:
    """Is true if the filter that is being added comes from the top level of a library."""
    caller = sys._getframe(3)
    return caller.f_code.co_name == "<module>" and caller.f_globals.get("__name__") != "__main__"


class WarningFilters(Setting):
    name = "warnings"
    module = "warnings"
    title = "the filters of warnings"

    def prepare(self) -> None:
        self.own: set[Filter] = set()
        self.carried: list[Filter] = []
        module._add_filter = self.add

    def add(self, *item: Any, append: bool) -> None:
        add_filter(*item, append=append)
        if not is_importing_library():
            self.own.add(item)
            return
        # A kernel would have imported the library only once, and most code silences it afterwards.
        for carried in reversed(self.carried):
            if carried[0] == "ignore" and carried in warnings.filters:
                add_filter(*carried, append=False)

    def mark(self) -> Any:
        return list(warnings.filters)

    def export(self, code: HeldCode) -> Any:
        """Says of each filter whether it comes after one of Python's own."""
        exported = []
        is_appended = False
        for item in warnings.filters:
            action, message, category, where, line = item
            if item in self.own:
                texts = [getattr(pattern, "pattern", pattern) for pattern in (message, where)]
                exported.append([action, *texts, name_of(category), line, is_appended])
            elif where == "__main__":
                is_appended = True
        return exported

    def apply(self, stored: Any) -> None:
        for action, message, where, category, line, is_appended in stored:
            if action not in ACTIONS:
                continue
            message_pattern = message and re.compile(message, re.IGNORECASE)
            where_pattern = where and re.compile(where)
            item = action, message_pattern, find_category(*category), where_pattern, int(line)
            self.own.add(item)
            if is_appended:
                add_filter(*item, append=True)
            else:
                self.carried.append(item)
        for item in reversed(self.carried):
            add_filter(*item, append=False)
