"""Turns a cell into plain Python, in which every statement is on the line that it was on."""

import re
import warnings
from typing import NamedTuple

from mayfly._cells import statements
from mayfly._cells.statements import FENCE, HELP, INSTALL, MAGIC, Kind, Statement
from mayfly._run import source

# The bodies of these stay where they are, so that they are code like any other.
IN_PLACE = ("time", "capture", "python", "python3")

CELL_MAGIC = re.compile(r"([ \t]*)%%(\w+)(.*)")
PROMPT = re.compile(r"[ \t]*(>>>|\.\.\.)( |$)")
FUTURE_IMPORT = re.compile(r"from\s+__future__\s+import[\w\s,]+$")


class Cell(NamedTuple):
    python: str
    shown: str  # This is for tracebacks. It has the magics as written, and the columns of python.
    wrappers: list[tuple[str, str]]  # These are the magics in IN_PLACE, each with its line.


def translate(text: str) -> Cell | None:
    """Returns None if the text has nothing that is particular to cells."""
    original = source.lines(text)
    lines = without_prompts(without_fence(original))
    wrappers: list[tuple[str, str]] = []
    while header := cell_magic_at_start(lines):
        start, margin, name, arguments = header
        if name not in IN_PLACE:
            call = with_body_as_text(lines, start, margin, name, arguments)
            return Cell(call, "".join(lines), wrappers)
        wrappers.append((name, arguments))
        lines[start] = "\n"

    # Most code that does not compile is simply wrong, and this spares it the tokenizer.
    is_unusual = (statements.is_magic(line) or FENCE.match(line) for line in lines)
    if lines == original and not is_indented(lines) and not any(is_unusual):
        return None
    with warnings.catch_warnings(action="ignore"):  # The compiler gives them.
        parts = list(statements.split(lines))
    shown = without_margin(lines, parts)
    python = as_python(shown, parts)
    if python == original:
        return None
    return Cell("".join(python), "".join(shown), wrappers)


def first_significant(lines: list[str]) -> int | None:
    return next((i for i, line in enumerate(lines) if not statements.is_nothing(line)), None)


def margin_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def is_indented(lines: list[str]) -> bool:
    start = first_significant(lines)
    return start is not None and margin_of(lines[start]) != ""


def without_fence(lines: list[str]) -> list[str]:
    """Takes away a fence round the whole, even if it is closed on the last line of the code."""
    start = first_significant(lines)
    if start is None or not FENCE.match(lines[start]):
        return list(lines)
    mark = lines[start].lstrip()[0]
    inside = "".join(lines[start + 1 :])
    if inside.rstrip().endswith(mark * 3):
        inside = inside.rstrip().rstrip(mark).rstrip(" \t")
    return [*lines[:start], "\n", *source.lines(inside)]


def without_prompts(lines: list[str]) -> list[str]:
    """Takes away the prompts of a session that has been pasted."""
    start = first_significant(lines)
    if start is None or not lines[start].lstrip().startswith(">>> "):
        return lines
    return [line[found.end() :] if (found := PROMPT.match(line)) else line for line in lines]


def cell_magic_at_start(lines: list[str]) -> tuple[int, str, str, str] | None:
    """Returns its index, its margin, its name and the rest of its line."""
    start = first_significant(lines)
    found = None if start is None else CELL_MAGIC.match(lines[start])
    if start is None or found is None:
        return None
    return start, found[1], found[2], found[3].strip()


def with_body_as_text(lines: list[str], start: int, margin: str, name: str, arguments: str) -> str:
    body = lines[start + 1 :]
    if name != "timeit":  # Its body is code, whose strings must keep their margin.
        body = [line.removeprefix(margin) for line in body]
    call = f"get_ipython().run_cell_magic({name!r}, {arguments!r}, {''.join(body)!r})\n"
    return "\n" * start + call


def without_margin(lines: list[str], parts: list[Statement]) -> list[str]:
    """Takes away the indentation that every statement has, except from inside strings."""
    code = [part for part in parts if part.kind in (Kind.MAGIC, Kind.PYTHON)]
    margin = margin_of(lines[code[0].lines.start]) if code else ""
    if not all(lines[part.lines.start].startswith(margin) for part in code):
        return lines
    return [
        lines[i] if i in part.in_strings else lines[i].removeprefix(margin)
        for part in parts
        for i in part.lines
    ]


def as_python(lines: list[str], parts: list[Statement]) -> list[str]:
    python = list(lines)
    first_magic = None
    for part in parts:
        start, stop = part.lines.start, part.lines.stop
        if part.kind == Kind.FENCE:
            python[start] = "\n"
        elif part.kind == Kind.MAGIC:
            text = "".join(lines[start:stop]).replace("\\\n", " ").strip()
            python[start:stop] = ["\n"] * len(part.lines)
            python[start] = margin_of(lines[start]) + call_for(text) + "\n"
            first_magic = start if first_magic is None else first_magic
        elif first_magic is not None and FUTURE_IMPORT.match(lines[start].partition("#")[0]):
            # It has to be the first statement, and the magic is one now.
            future = lines[start].partition("#")[0].strip()
            python[first_magic] = f"{future}; {python[first_magic]}"
            python[start] = "\n"
    return python


def call_for(text: str) -> str:
    """Returns the statement that stands for a magic."""
    if install := INSTALL.match(text):
        return f"get_ipython().system({install['command']!r})"
    if asked := HELP.match(text):
        return f"get_ipython().run_line_magic('pinfo', {asked['before'] or asked['after']!r})"

    magic = MAGIC.match(text)
    if magic is None:
        return text
    target, command = magic["target"] or "", magic["command"]
    if command.startswith("!"):
        return f"{target}get_ipython().system({command.lstrip('!').strip()!r})"
    name, *arguments = command[1:].split(maxsplit=1)
    return f"{target}get_ipython().run_line_magic({name!r}, {''.join(arguments)!r})"
