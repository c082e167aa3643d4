"""Finds where a query treats a column's values as numbers.

It starts at each mention of the column, and follows the value outwards through brackets, CASE,
functions such as coalesce, and aliases, until something uses it.
"""

import enum
from typing import NamedTuple

from mayfly._tables.tokens import TOP, Tokens


class Kind(enum.Enum):
    ARITHMETIC = enum.auto()  # x + 1, sum(x)
    CAST = enum.auto()  # cast(x as real)
    COMPARISON = enum.auto()  # x > 5
    EQUALITY = enum.auto()  # x = 5, but not x = '5'
    EXTREME = enum.auto()  # max(x)
    ORDER = enum.auto()  # order by x


class Span(NamedTuple):
    """The positions of an expression's first and last tokens."""

    first: int
    last: int


class Use(NamedTuple):
    kind: Kind
    span: Span


ARITHMETIC_OPERATORS = {"+", "-", "*", "/", "%"}
TEXT_OPERATORS = {"||", "->", "->>", "collate"}  # These bind more tightly.
COMPARISONS = {"<", "<=", ">", ">=", "between"}
EQUALITIES = {"=", "==", "!=", "<>", "is"}
ENDS_OF_ORDER_TERM = {",", ")", ";", "asc", "desc", "nulls", "limit", "rows", "range", "groups"}
ENDS_OF_SELECT = {"from", "union", "except", "intersect", "where", "order", "limit", ")", ";"}
TEXT_TYPES = ("char", "clob", "text", "blob")  # SQLite takes a type with none of these for numeric.

NUMERIC_FUNCTIONS = frozenset(
    """sum total avg median quantile stddev stddev_samp stddev_pop variance var_samp var_pop corr
    covar_samp covar_pop abs round sign ceil ceiling floor trunc mod pow power sqrt exp ln log log2
    log10 sin cos tan asin acos atan atan2 radians degrees""".split()
)
# These return one of their arguments, and the next ones their first argument or a part of it.
CHOOSING_FUNCTIONS = frozenset("coalesce ifnull min max".split())
PASSING_FUNCTIONS = frozenset(
    """nullif trim ltrim rtrim replace substr substring lower upper lag lead first_value last_value
    nth_value""".split()
)


def uses_of(column: str, tokens: Tokens) -> list[Use]:
    finder = Finder(tokens)
    finder.follow_name(column.lower())
    return finder.uses


def positions_in_order_by(tokens: Tokens) -> list[Span]:
    """Finds terms such as ORDER BY 2, which may mean any column."""
    numbers = [Span(i, i) for i, token in enumerate(tokens.all) if token.kind == "number"]
    return [span for span in numbers if is_order_term(span, tokens)]


def is_order_term(span: Span, tokens: Tokens) -> bool:
    return (
        tokens[span.first].clause == "order"
        and tokens[span.first - 1].syntax in ("by", ",")
        and tokens[span.last + 1].text in ENDS_OF_ORDER_TERM
    )


class Finder:
    """Collects the uses of one column."""

    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens
        self.names: set[str] = set()  # the column's own, and its aliases
        self.uses: list[Use] = []

    def follow_name(self, name: str) -> None:
        if name in self.names:
            return
        self.names.add(name)
        for position, token in enumerate(self.tokens.all):
            if token.kind != "name" or token.text != name:
                continue
            if self.syntax(position + 1) in ("(", ".") or self.syntax(position - 1) == "as":
                continue  # It names a function, a table or an alias.
            first = position
            while self.syntax(first - 1) == ".":
                first -= 2
            self.follow(Span(first, position))

    def follow(self, span: Span) -> None:
        if TEXT_OPERATORS & {self.syntax(span.first - 1), self.syntax(span.last + 1)}:
            return
        kind = self.kind_of_use(span)
        if kind is not None:
            self.uses.append(Use(kind, span))
        if kind not in (None, Kind.EXTREME):
            return

        if self.is_selected(span):
            for alias in self.aliases_of(span):
                self.follow_name(alias)
        outer = self.outer_expression(span)
        if outer is not None:
            self.follow(outer)

    def syntax(self, position: int) -> str:
        return self.tokens[position].syntax

    def kind_of_use(self, span: Span) -> Kind | None:
        after = span.last + 1
        if self.syntax(after) == "not":  # as in NOT BETWEEN and NOT IN
            after += 1
        neighbours = {self.syntax(span.first - 1), self.syntax(after)}
        function = self.function_given(span)
        if neighbours & ARITHMETIC_OPERATORS or function in NUMERIC_FUNCTIONS:
            return Kind.ARITHMETIC
        if neighbours & COMPARISONS or self.is_upper_bound(span):
            return Kind.COMPARISON
        if self.is_equated_to_number(span.first - 1, after):
            return Kind.EQUALITY
        if function in ("min", "max"):
            return Kind.EXTREME
        if self.is_cast_to_number(span):
            return Kind.CAST
        if is_order_term(span, self.tokens):
            return Kind.ORDER
        return None

    def is_upper_bound(self, span: Span) -> bool:
        """Is true of x in BETWEEN y AND x."""
        if self.syntax(span.first - 1) != "and":
            return False
        parent = self.tokens[span.first].parent
        for earlier in reversed(self.tokens.all[parent + 1 : span.first - 1]):
            if earlier.parent == parent and earlier.syntax in ("and", "between"):
                return earlier.syntax == "between"
        return False

    def is_equated_to_number(self, before: int, after: int) -> bool:
        if self.syntax(before) in EQUALITIES:
            return self.tokens[before - 1].kind == "number"
        if self.syntax(after) not in EQUALITIES and self.syntax(after) != "in":
            return False
        other = after + 1
        while self.syntax(other) in ("not", "(", "-"):
            other += 1
        return self.tokens[other].kind == "number"

    def is_cast_to_number(self, span: Span) -> bool:
        is_cast = (
            self.tokens[span.first - 2].text == "cast"
            and self.syntax(span.first - 1) == "("
            and self.syntax(span.last + 1) == "as"
        )
        type_name = self.tokens[span.last + 2].text
        return is_cast and not any(part in type_name for part in TEXT_TYPES)

    def function_given(self, span: Span) -> str:
        """Returns the name of the function of which an expression is a whole argument, or ""."""
        first = self.tokens[span.first]
        is_argument = (
            not first.clause
            and self.syntax(span.first - 1) in ("(", ",", "distinct")
            and self.syntax(span.last + 1) in (")", ",")
        )
        function = self.tokens[first.parent - 1]
        return function.text if is_argument and function.kind == "name" else ""

    def is_selected(self, span: Span) -> bool:
        """Is true of an expression that is a whole column of a result."""
        return (
            self.tokens[span.first].clause == "select"
            and self.syntax(span.first - 1) in ("select", "distinct", "all", ",")
            and self.syntax(span.last + 1) in {"", "as", ",", *ENDS_OF_SELECT}
        )

    def aliases_of(self, span: Span) -> list[str]:
        after = span.last + 1
        if self.syntax(after) == "as":
            after += 1
        aliases = [self.tokens[after].text] if self.tokens[after].kind == "name" else []

        # The first SELECT of a UNION names its columns by their places, and so does WITH t(a, b).
        opening = self.tokens[span.first].parent
        place = self.tokens.index_in_list(span.first)
        aliases += self.names_of_first_select(opening)[place : place + 1]
        if self.syntax(opening - 1) == "as" and self.syntax(opening - 2) == ")":
            names_opening = self.tokens[opening - 2].partner
            aliases.append(self.tokens[names_opening + 1 + 2 * place].text)
        return aliases

    def names_of_first_select(self, opening: int) -> list[str]:
        """Returns the last word of each of its columns, which is its name if it has one."""
        names = []
        for position, token in enumerate(self.tokens.all):
            if token.parent != opening or token.clause != "select":
                continue
            following = self.syntax(position + 1)
            if following == "," or following in ENDS_OF_SELECT:
                names.append(token.text)
            if following in ENDS_OF_SELECT:
                break
        return names

    def outer_expression(self, span: Span) -> Span | None:
        """Returns the expression around this one, if that may have the same value."""
        opening = self.tokens[span.first].parent
        closing = self.tokens[opening].partner
        if opening == TOP or closing == TOP:
            return None
        if self.syntax(opening) == "case":
            is_result = self.syntax(span.first - 1) in ("then", "else")
            is_whole = self.syntax(span.last + 1) in ("when", "else", "end")
            return Span(opening, closing) if is_result and is_whole else None

        function = self.function_given(span)
        if function:
            if not passes_on(function, self.tokens.index_in_list(span.first)):
                return None
            return Span(opening - 1, self.end_of_call(closing))

        fills_brackets = span == (opening + 1, closing - 1) or self.is_selected(span)
        is_value = self.syntax(opening - 1) not in ("in", "exists", "using", "from", "join", "as")
        return Span(opening, closing) if fills_brackets and is_value else None

    def end_of_call(self, closing: int) -> int:
        """Moves past the FILTER and OVER that may follow a function's arguments."""
        last = closing
        while self.syntax(last + 1) in ("filter", "over"):
            last += 2
            if self.syntax(last) == "(":
                last = max(last, self.tokens[last].partner)
        return min(last, len(self.tokens.all) - 1)


def passes_on(function: str, argument: int) -> bool:
    if function == "iif":
        return argument > 0
    return function in CHOOSING_FUNCTIONS or (function in PASSING_FUNCTIONS and argument == 0)
