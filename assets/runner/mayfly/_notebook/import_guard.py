"""Keeps a file that an earlier step wrote from running unless this step's code imports it.

Libraries probe for optional modules, and /mnt/data would answer for any of them.
"""

import importlib.machinery
import sys
from types import FrameType

from mayfly._paths import DATA, FILENAME


class Guard:
    def __init__(self, written: list[str], blocked: list[str]) -> None:
        self.written, self.blocked = {*written}, {*blocked}

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name not in self.written or self.is_asked_for(name):
            return
        if not importlib.machinery.PathFinder.find_spec(
            name, [p for p in sys.path if p not in (DATA, "", ".")]
        ):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)

    def is_asked_for(self, name: str) -> bool:
        frame: FrameType | None = sys._getframe(2)
        while frame and "importlib" in frame.f_code.co_filename:
            frame = frame.f_back
        asker = frame.f_code.co_filename if frame else ""
        module = asker.removeprefix(DATA + "/").removesuffix(".py").partition("/")[0]
        return name not in self.blocked and (asker == FILENAME or module in self.written)


def install(written: list[str], blocked: list[str]) -> None:
    if written:
        sys.meta_path.insert(
            sys.meta_path.index(importlib.machinery.PathFinder), Guard(written, blocked)
        )
