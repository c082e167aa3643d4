"""Tells an engine what its own guest can import."""

import pkgutil
import platform
import sys

from ._data import DATA


def inventory() -> dict[str, object]:
    found = pkgutil.iter_modules([folder for folder in sys.path if folder != DATA])
    modules = {*sys.builtin_module_names, *(module.name for module in found), "mayfly"}
    return {"python": platform.python_version(), "modules": sorted(modules)}
