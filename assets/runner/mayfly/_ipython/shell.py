"""What get_ipython() returns."""

import functools
import sys
import types
from typing import Any, NoReturn

from mayfly._cells import commands, magics
from mayfly._cells.caller import Caller
from mayfly._cells.expansion import expand

__all__ = ["InteractiveShell"]


class InteractiveShell:
    """Runs magics. Each method looks at the frame of its caller, for the variables there."""

    def __init__(self) -> None:
        self.config: dict[str, object] = {}

    @staticmethod
    @functools.cache
    def instance() -> "InteractiveShell":
        return InteractiveShell()

    @property
    def user_ns(self) -> dict[str, Any]:
        return vars(sys.modules["__main__"])

    def run_line_magic(self, magic_name: str, line: str) -> object:
        return magics.run_line(magic_name, line.strip(), Caller(sys._getframe(1)))

    def run_cell_magic(self, magic_name: str, line: str, cell: str) -> object:
        return magics.run_cell(magic_name, line.strip(), cell, Caller(sys._getframe(1)))

    def magic(self, text: str) -> object:
        name, _, line = text.partition(" ")
        return magics.run_line(name.lstrip("%"), line.strip(), Caller(sys._getframe(1)))

    def system(self, cmd: str) -> None:
        commands.run(expand(cmd, Caller(sys._getframe(1))))

    def getoutput(self, cmd: str) -> list[str]:
        commands.run(expand(cmd, Caller(sys._getframe(1))))
        return []

    def run_cell(self, raw_cell: str, **_: object) -> types.SimpleNamespace:
        """Unlike IPython's, it lets an exception through to its caller."""
        value = magics.prepare(raw_cell, 0, Caller(sys._getframe(1)))()
        return types.SimpleNamespace(result=value, success=True, error_in_exec=None)

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"this shell only runs magics, and has no {name}: use plain Python")
