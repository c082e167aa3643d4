"""Splits a cell into statements, some of which are not Python."""

import enum
import re
import tokenize
from collections.abc import Iterator
from typing import NamedTuple

FENCE = re.compile(
    r"(?i)\s*(?:`{3,}|~{3,})[ \t]*(?:\{?(?:i?py\w*|tool_code|bash|sh|shell)\b[^`\n]*)?\s*$"
)

# What a magic's value may be assigned to, such as `a, b` or `times["sort"]`.
TARGET = r"""(?:[\w.,*()\[\] \t]|"[^"\\\n]*"(?=\])|'[^'\\\n]*'(?=\]))++"""
MAGIC = re.compile(rf"(?s)(?P<target>{TARGET}=[ \t]*)?(?P<command>%%?[A-Za-z_].*|!(?!=).*)")
INSTALL = re.compile(
    r"(?s)(?:\$ )?(?P<command>(?:python[\d.]* +-m +|uv +)?(?:pip[\d.]*|conda|mamba) +install\b.*)"
)
HELP = re.compile(r"(?:\?{1,2}(?P<before>[\w.]+)|(?P<after>[\w.]+)\?{1,2})\s*$")


class Kind(enum.Enum):
    NOTHING = enum.auto()  # an empty line or a comment
    FENCE = enum.auto()
    MAGIC = enum.auto()  # also a shell command, or a request for help
    PYTHON = enum.auto()


class Statement(NamedTuple):
    kind: Kind
    lines: range  # These are indexes, from 0.
    in_strings: frozenset[int] = frozenset()  # These are the lines that start inside a string.


def is_nothing(line: str) -> bool:
    return line.lstrip()[:1] in ("", "#")


def is_magic(line: str) -> bool:
    text = line.lstrip()
    return bool(MAGIC.match(text) or INSTALL.match(text) or HELP.match(text))


def split(lines: list[str]) -> Iterator[Statement]:
    start = 0
    while start < len(lines):
        statement = statement_at(lines, start)
        yield statement
        start = statement.lines.stop


def statement_at(lines: list[str], start: int) -> Statement:
    if is_nothing(lines[start]):
        return Statement(Kind.NOTHING, range(start, start + 1))
    if FENCE.match(lines[start]):
        return Statement(Kind.FENCE, range(start, start + 1))
    if not is_magic(lines[start]):
        return python_at(lines, start)
    stop = start + 1
    while stop < len(lines) and lines[stop - 1].endswith("\\\n"):
        stop += 1
    return Statement(Kind.MAGIC, range(start, stop))


def python_at(lines: list[str], start: int) -> Statement:
    """Has Python's own tokenizer say where the statement ends, and where its strings are."""
    following = (lines[i] for i in range(start, len(lines)))
    in_strings: set[int] = set()
    open_fstrings: list[int] = []
    try:
        for token in tokenize.generate_tokens(lambda: next(following, "")):
            first, last = start + token.start[0] - 1, start + token.end[0] - 1
            if token.type == tokenize.FSTRING_START:
                open_fstrings.append(first)
            elif token.type == tokenize.FSTRING_END:
                in_strings.update(range(open_fstrings.pop() + 1, last + 1))
            elif token.type == tokenize.STRING:
                in_strings.update(range(first + 1, last + 1))
            elif token.type == tokenize.NEWLINE:
                return Statement(Kind.PYTHON, range(start, last + 1), frozenset(in_strings))
    except (tokenize.TokenError, SyntaxError):
        pass
    # The rest stays as it is, and the compiler will say what is wrong with it.
    return Statement(Kind.PYTHON, range(start, len(lines)), frozenset(in_strings))
