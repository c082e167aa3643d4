"""Calls a function as soon as a module has been imported, if it ever is."""

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

Adapter = Callable[[Any], None]


class AdaptingFinder:
    """Finds the modules that have an adapter where Python would, and has their loaders call it."""

    def __init__(self) -> None:
        self.adapters: dict[str, list[Adapter]] = {}

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self.adapters:
            return None
        spec = PathFinder.find_spec(name, path, target)
        if spec is None or spec.loader is None:
            return spec
        execute = spec.loader.exec_module

        def execute_and_adapt(module: ModuleType) -> None:
            execute(module)
            if module.__name__ == name:  # A zip file's loader serves many modules.
                for adapter in self.adapters[name]:
                    adapter(module)

        vars(spec.loader)["exec_module"] = execute_and_adapt
        return spec


finder = AdaptingFinder()


def after_import(name: str, adapter: Adapter) -> None:
    """Passes the module to the adapter, before whatever imports it can use it."""
    if finder not in sys.meta_path:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), finder)
    finder.adapters.setdefault(name, []).append(adapter)
