"""Compiles a job's code, as Python if it is that and otherwise as a notebook's cell."""

from collections.abc import Callable
from types import CodeType

from mayfly import _host
from mayfly._paths import FILENAME
from mayfly._run.source import ends_in_semicolon, remember

COROUTINE = 0x80  # inspect.CO_COROUTINE

# Compiles (source, filename) to its statements, and its last one apart if that is an expression.
Compiler = Callable[[str, str], tuple[CodeType, CodeType | None]]


class Program:
    """The job's code, compiled. Its source is plain Python, with the job's line numbers."""

    def __init__(self, source: str, compile_cell: Compiler) -> None:
        self.source = source
        self.wrappers: list[tuple[str, str]] = []
        remember(source, FILENAME)
        try:
            self.statements, self.last = compile_cell(source, FILENAME)
            return
        except SyntaxError:
            if "script" in _host.options or not self.translate():
                raise
        self.statements, self.last = compile_cell(self.source, FILENAME)

    def translate(self) -> bool:
        from mayfly._cells.translation import translate

        cell = translate(self.source)
        if cell is None:
            return False
        self.source = cell.python
        self.wrappers = cell.wrappers
        remember(cell.shown, FILENAME)
        return True

    def run(self, scope: dict[str, object]) -> object:
        """Returns the value of the last expression, or None."""
        if not self.wrappers:
            return self.evaluate(scope)
        from mayfly._cells import magics

        return magics.wrap(self.wrappers, lambda: self.evaluate(scope), scope)

    def evaluate(self, scope: dict[str, object]) -> object:
        parts = [self.statements, self.last] if self.last else [self.statements]
        if (parts[0].co_flags | parts[-1].co_flags) & COROUTINE:
            import asyncio

            value = asyncio.run(evaluate_awaiting(parts, scope))
        else:
            for part in parts:
                value = eval(part, scope)
        if value is None or "script" in _host.options:
            return value
        return None if ends_in_semicolon(self.source) else value


async def evaluate_awaiting(parts: list[CodeType], scope: dict[str, object]) -> object:
    for part in parts:
        value = eval(part, scope)
        if part.co_flags & COROUTINE:
            value = await value
    return value
