"""Keeps a file that an earlier step wrote from running, unless this step's code imports it.

Libraries probe for optional modules, and /mnt/data would answer for any of them.
"""

import sys
from importlib.machinery import PathFinder
from types import FrameType

from mayfly._paths import DATA, FILENAME


class Guard:
    """A finder that comes just before the one that searches sys.path, and finds nothing itself."""

    def __init__(self, written: list[str], blocked: list[str]) -> None:
        self.written = set(written)
        self.blocked = set(blocked)

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name not in self.written or self.is_asked_for(name):
            return
        installed_paths = [entry for entry in sys.path if entry not in (DATA, "", ".")]
        if not PathFinder.find_spec(name, installed_paths):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)

    def is_asked_for(self, name: str) -> bool:
        """Is true if the step's code imports the module, or a written file that it imported."""
        if name in self.blocked:
            return False
        importer = importing_file()
        module = importer.removeprefix(DATA + "/").removesuffix(".py").partition("/")[0]
        return importer == FILENAME or module in self.written


def importing_file() -> str:
    """Returns the name of the file whose import has called the guard."""
    frame: FrameType | None = sys._getframe(3)  # This is the caller of find_spec.
    while frame and "importlib" in frame.f_code.co_filename:
        frame = frame.f_back
    return frame.f_code.co_filename if frame else ""


def install(written: list[str], blocked: list[str]) -> None:
    if written:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), Guard(written, blocked))
