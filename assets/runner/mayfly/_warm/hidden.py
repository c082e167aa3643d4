"""Keeps a preloaded library out of sight, if code could notice the effects of importing it."""

import copy
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType


class HiddenLibrary:
    """The finder and the loader of a library that has been taken out of sys.modules."""

    def __init__(self, name: str, on_import: Callable[[], None]) -> None:
        self.name = name
        self.on_import = on_import
        names = [module for module in sys.modules if module.partition(".")[0] == name]
        self.modules = {module: sys.modules.pop(module) for module in names}

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name != self.name:
            return None
        spec = copy.copy(self.modules[name].__spec__)
        spec.loader = self  # type: ignore[union-attr]  # it has all that an import calls
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        """Puts the library back. The import returns what it then finds in sys.modules."""
        sys.meta_path.remove(self)
        sys.modules.update(self.modules)
        self.on_import()


def hide(name: str, on_import: Callable[[], None]) -> None:
    """Hides a library until the code imports it. on_import then does what that would have done."""
    sys.meta_path.insert(0, HiddenLibrary(name, on_import))
