"""Tells an engine what its own guest can import."""

import pkgutil
import platform
import sys
from pathlib import Path

from mayfly._paths import DATA


def inventory() -> dict[str, object]:
    """Returns Python's version, every top-level module, and the third-party ones among them."""
    modules = importable_modules()
    third_party = modules - sys.stdlib_module_names - {"IPython", "mayfly", "sitecustomize"}
    # CPython's own example modules have names that start with "xx".
    packages = [name for name in sorted(third_party) if not name.startswith(("_", "xx"))]
    return {"python": platform.python_version(), "modules": sorted(modules), "packages": packages}


def importable_modules() -> set[str]:
    folders = [folder for folder in sys.path if folder not in (DATA, "/opt/runner")]
    modules = {module.name for module in pkgutil.iter_modules(folders)}
    modules.update(name for name in sys.builtin_module_names if name.isidentifier())
    modules.update(("IPython", "mayfly"))

    # pkgutil misses a package that has no __init__.py, such as mpl_toolkits.
    for folder in sys.path:
        if "-packages" in folder:
            names = [path.name for path in Path(folder).glob("*/")]
            modules.update(name for name in names if name.isidentifier())
    return modules
