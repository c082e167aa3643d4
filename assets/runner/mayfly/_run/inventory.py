"""Tells an engine what its own guest can import."""

import pkgutil
import platform
import sys
from pathlib import Path

from mayfly._paths import DATA


def inventory() -> dict[str, object]:
    found = pkgutil.iter_modules(
        [folder for folder in sys.path if folder not in (DATA, "/opt/runner")]
    )
    # A folder with no __init__.py, as mpl_toolkits is, can be imported too.
    bare = [path.name for site in sys.path if "-packages" in site for path in Path(site).glob("*/")]
    modules = {
        *filter(str.isidentifier, bare),
        *filter(str.isidentifier, sys.builtin_module_names),
        *(module.name for module in found),
        "mayfly",
    }
    others = modules - sys.stdlib_module_names - {"mayfly", "sitecustomize"}
    packages = [name for name in sorted(others) if not name.startswith(("_", "xx"))]
    return {"python": platform.python_version(), "modules": sorted(modules), "packages": packages}
