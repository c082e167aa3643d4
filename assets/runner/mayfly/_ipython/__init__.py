"""Stands in for the parts of IPython that code written for a notebook uses.

The modules are made when the code imports them, so a run that does not pays nothing. If an
operator has installed the real IPython, that is imported instead.
"""

import importlib
import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from mayfly import _host
from mayfly._paths import DATA

# Each module of IPython's has the names in __all__ of these modules of ours.
MODULES = {
    "IPython": ["_ipython.package"],
    "IPython.core": [],
    "IPython.core.display": ["_ipython.functions", "_ipython.objects"],
    "IPython.core.display_functions": ["_ipython.functions"],
    "IPython.core.error": ["_cells.usage"],
    "IPython.core.getipython": ["_ipython.package"],
    "IPython.core.interactiveshell": ["_ipython.shell"],
    "IPython.display": ["_ipython.functions", "_ipython.objects"],
    "IPython.lib": [],
    "IPython.lib.display": ["_ipython.objects"],
    "IPython.lib.pretty": ["_display.pretty"],
    "IPython.utils": [],
    "IPython.utils.capture": ["_cells.capture"],
    "IPython.utils.io": ["_cells.capture"],
}

# The real package imports these itself, so code uses them after only "import IPython".
IMPORTED_WITH_PACKAGE = ("IPython.display", "IPython.core.display", "IPython.core.getipython")


class Importer:
    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name not in MODULES or not self.stands_in():
            return None
        is_package = any(other.startswith(name + ".") for other in MODULES)
        return ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]

    def stands_in(self) -> bool:
        """Leaves out the inputs' folder, since no input may take the place of a module."""
        installed = [folder for folder in sys.path if folder not in (DATA, "", ".")]
        return PathFinder.find_spec("IPython", installed) is None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        for name in MODULES[module.__name__]:
            ours = importlib.import_module(f"mayfly.{name}")
            vars(module).update({member: getattr(ours, member) for member in ours.__all__})
        if module.__name__ == "IPython":
            for name in IMPORTED_WITH_PACKAGE:
                importlib.import_module(name)


def shell_for(caller_globals: dict[str, Any]) -> Any:
    """Returns the shell if the caller is the job's own code, and otherwise None.

    A library that found a shell would count on the rest of IPython, and print in other ways.
    """
    is_input = str(caller_globals.get("__file__")).startswith(DATA + "/")
    is_own = is_input or caller_globals.get("__name__") == "__main__"
    if not is_own or "script" in _host.options:
        return None
    return importlib.import_module("mayfly._ipython.shell").InteractiveShell.instance()


def get_ipython() -> Any:
    """Is the builtin. Where there is no shell, it fails as it would in plain Python."""
    shell = shell_for(sys._getframe(1).f_globals)
    if shell is None:
        raise NameError("name 'get_ipython' is not defined", name="get_ipython")
    return shell


def install() -> None:
    sys.meta_path.insert(sys.meta_path.index(PathFinder), Importer())
