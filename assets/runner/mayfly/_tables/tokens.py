"""Cuts a query into tokens, and finds its brackets and clauses. It does not parse SQL."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

TOKEN = re.compile(
    r"""
      (?P<comment>   --[^\n]* | /\*.*?(?:\*/|$) )
    | (?P<string>    [xX]?'(?:[^']|'')*' )
    | (?P<quoted>    "(?:[^"]|"")*" | `(?:[^`]|``)*` | \[[^\]]*\] )
    | (?P<number>    \.?[0-9](?:[eE][-+]|[\w.])* )
    | (?P<parameter> \?[0-9]* | [:@$]\w+ )
    | (?P<word>      [\w\x80-\U0010ffff][\w$\x80-\U0010ffff]* )
    | (?P<symbol>    ->> | -> | \|\| | << | >> | <= | >= | <> | != | == | \S )
    """,
    re.VERBOSE | re.DOTALL | re.ASCII,
)

CLAUSES = frozenset("select from where group having window order limit partition".split())

# These are the words that can stand next to an expression. Unless quoted, they are never a name.
KEYWORDS = CLAUSES | frozenset(
    """all and as asc between by case collate desc distinct else escape except exists filter glob
    in intersect is isnull join like not notnull null nulls offset on or over then union using
    values when""".split()
)

Parameters = Sequence[Any] | Mapping[str, Any]

TOP = -1  # the parent of a token that is in no brackets


@dataclass
class Token:
    kind: str  # "name", "number", "string", "parameter" or "syntax"
    text: str  # in lower case, and for a name without its quotes
    start: int = 0  # in the query
    end: int = 0
    parent: int = TOP  # the position of the "(" or CASE that it is in
    partner: int = TOP  # for either end of such a pair, the position of the other
    clause: str = ""  # the last of CLAUSES that has the same parent

    @property
    def syntax(self) -> str:
        """Is the keyword or the symbol, or "" for any other token."""
        return self.text if self.kind == "syntax" else ""


EDGE = Token("syntax", ";")


class Tokens:
    """A query's tokens by position. Before the first and after the last there are semicolons."""

    def __init__(self, query: str, parameters: Parameters) -> None:
        self.query = query
        matches = TOKEN.finditer(query)
        self.all = [token_of(match) for match in matches if match.lastgroup != "comment"]
        self.find_structure()
        self.bind(parameters)

    def __getitem__(self, position: int) -> Token:
        return self.all[position] if 0 <= position < len(self.all) else EDGE

    def find_structure(self) -> None:
        parent = TOP
        clauses = {TOP: ""}
        for position, token in enumerate(self.all):
            if self.closes(position, parent):
                token.kind = "syntax"
                token.partner = parent
                self[parent].partner = position
                parent = self[parent].parent
            if token.syntax in CLAUSES:
                clauses[parent] = token.syntax
            token.parent = parent
            token.clause = clauses[parent]
            if token.syntax in ("(", "case"):
                parent = position
                clauses[parent] = ""

    def closes(self, position: int, parent: int) -> bool:
        token = self[position]
        if self[parent].syntax == "(":
            return token.syntax == ")"
        # SQLite lets a column be named end, so that closes a CASE only where a value has ended.
        after_value = self[position - 1].syntax in ("", ")", "end", "null")
        is_end = token.kind == "name" and token.text == "end"
        return self[parent].syntax == "case" and is_end and after_value

    def bind(self, parameters: Parameters) -> None:
        """Makes each parameter's token that of the number or the string that it stands for."""
        highest = 0
        for token in self.all:
            if token.kind != "parameter":
                continue
            name = self.query[token.start + 1 : token.end]
            if isinstance(parameters, Mapping):
                value = parameters.get(name)
            else:
                number = int(name) if name.isdecimal() else highest + 1
                highest = max(highest, number)
                value = parameters[number - 1] if 0 < number <= len(parameters) else None
            if isinstance(value, (int, float)):
                token.kind = "number"
            elif isinstance(value, str):
                token.kind = "string"
                token.text = f"'{value}'"

    def index_in_list(self, position: int) -> int:
        """Counts the commas before a token in its own brackets and clause."""
        token = self[position]
        commas = 0
        for earlier in reversed(self.all[token.parent + 1 : position]):
            if earlier.parent != token.parent:
                continue
            if earlier.syntax in CLAUSES:
                break
            if earlier.syntax == ",":
                commas += 1
        return commas


def token_of(match: re.Match[str]) -> Token:
    kind = match.lastgroup or ""
    text = match[0].lower()
    if kind == "quoted":
        quote = text[-1]
        return Token("name", text[1:-1].replace(quote * 2, quote), *match.span())
    if kind == "symbol" or (kind == "word" and text in KEYWORDS):
        return Token("syntax", text, *match.span())
    if kind == "word":
        return Token("name", text, *match.span())
    return Token(kind, text, *match.span())
