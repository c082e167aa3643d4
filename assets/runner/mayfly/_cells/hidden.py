"""Finds the code that magics will run, which is in strings where a parser does not see it."""

import ast
import warnings
from collections.abc import Iterator

from mayfly._cells import expansion, timing
from mayfly._cells.translation import translate

# These are the methods of the shell that take a magic, a command or code.
METHODS = ("run_line_magic", "run_cell_magic", "magic", "system", "getoutput", "run_cell")


def hidden_code(python: str) -> Iterator[str]:
    """Yields each piece as plain Python, after as many empty lines as put it on its own line."""
    tree = parse(python)
    if tree is None:
        return
    for call in ast.walk(tree):
        if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Attribute):
            continue
        if call.func.attr not in METHODS:
            continue
        arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
        texts = [text_of(argument) for argument in arguments]
        for offset, piece in pieces_of(call.func.attr, *texts):
            yield from with_its_own("\n" * (call.lineno - 1 + offset) + piece)


def text_of(argument: ast.expr) -> str:
    is_text = isinstance(argument, ast.Constant) and isinstance(argument.value, str)
    return str(ast.literal_eval(argument)) if is_text else ""


def parse(python: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):  # The compiler gives them.
            return ast.parse(python)
    except SyntaxError:
        return None


def with_its_own(piece: str) -> Iterator[str]:
    """Yields a piece, and what its own magics will run. What does not parse will not run."""
    cell = None if parse(piece) else translate(piece)
    python = cell.python if cell else piece
    yield python
    if "get_ipython" in python:
        yield from hidden_code(python)


def pieces_of(method: str, first: str = "", *others: str) -> list[tuple[int, str]]:
    """Returns the code of one call. Each piece has how many lines after the call it starts."""
    if method == "run_cell":
        return [(0, first)]
    if method in ("system", "getoutput"):
        return [(0, piece) for piece in expansion.expressions(first)]
    if method == "magic":
        name, _, line = first.partition(" ")
        return pieces_of_magic(name.lstrip("%"), line.strip())
    return pieces_of_magic(first, *others[:2])


def pieces_of_magic(name: str, line: str = "", body: str = "") -> list[tuple[int, str]]:
    match name:
        case "time":
            return [(0, timing.code_of_time(line)), (1, body)]
        case "timeit":
            return [(0, timing.options_of_timeit(line)[1]), (1, body)]
        case "capture" | "python" | "python3":
            return [(1, body)]
        case "pinfo" | "pinfo2":
            return [(0, line)]
        case "whos":
            return [(0, "globals()")]  # A notebook gives all of its data to code that has this.
        case _:
            return [(0, piece) for piece in expansion.expressions(line)]
