"""Keeps SQLite from computing with text as if it were a number.

Left to itself, SQLite takes "1,200" for 1 and "$5" for 0, and sorts "120" before "9". So wherever
a query uses a column of text as numbers, a check is written into it. The check passes on a cell
that is plainly a number as that number, and fails the query at any other, naming it. Cells that
the query has filtered out or cleaned never reach the check.
"""

import re
import sqlite3
from typing import Any

from mayfly._tables import notes
from mayfly._tables.table import Table
from mayfly._tables.text_columns import PLAIN_NUMBER, TextColumn, is_quantity, plain_number
from mayfly._tables.tokens import Tokens
from mayfly._tables.uses import Kind, Span, Use, positions_in_order_by, uses_of

FUNCTION = "mayfly_number"
COLLATION = "mayfly_numbers"

# All that is written into a query. It is taken out again of the names of the result's columns.
INSERTED = re.compile(
    rf"CAST\(\({FUNCTION}\(|, 'check \d+'\)\) AS NUMERIC\)"
    rf"|{FUNCTION}\(|, 'check \d+'\)"
    rf"| COLLATE {COLLATION} "
)


def without_checks(name: str) -> str:
    return INSERTED.sub("", name)


def needs_check(kind: Kind, column: TextColumn) -> bool:
    if kind is Kind.ARITHMETIC:
        return True
    if kind in (Kind.ORDER, Kind.EXTREME):
        return column.sorts_wrongly
    return column.holds_quantities


class NumberChecks:
    """The checks of one query."""

    def __init__(self, tokens: Tokens, connection: sqlite3.Connection) -> None:
        self.query = tokens.query
        self.tokens = tokens
        self.checks: dict[str, tuple[Use, TextColumn]] = {}  # by the label that the query passes
        self.order_terms: set[Span] = set()
        self.sorted_columns: list[TextColumn] = []
        # SQLite hides the error of a function that it calls, so that is kept here.
        self.problem = ""
        connection.create_function(FUNCTION, 2, self.check, deterministic=True)
        connection.create_collation(COLLATION, self.compare)

    def add_table(self, table_name: str, table: Table) -> None:
        mentioned = {token.text for token in self.tokens.all if token.kind == "name"}
        selects_all = notes.SELECTS_ALL.search(self.query)
        positions = [Use(Kind.ORDER, span) for span in positions_in_order_by(self.tokens)]
        for name in table.columns:
            if table.types[name] not in ("text", "any"):
                continue
            if name.lower() in mentioned or selects_all:
                column = TextColumn(table_name, table, name)
                for use in uses_of(name, self.tokens) + positions:
                    self.add(use, column)

    def add(self, use: Use, column: TextColumn) -> None:
        if not needs_check(use.kind, column):
            return
        if use.kind is Kind.ORDER:
            # A collation, unlike a function, can be put on an alias or a position.
            self.order_terms.add(use.span)
            self.sorted_columns.append(column)
        else:
            self.checks[f"check {len(self.checks)}"] = (use, column)

    def checked_query(self) -> str:
        if not self.checks and not self.order_terms:
            return self.query
        before = [""] * len(self.tokens.all)
        after = [""] * len(self.tokens.all)
        innermost_first = sorted(self.checks.items(), key=lambda item: length_of(item[1][0].span))
        for label, (use, _) in innermost_first:
            opening = f"{FUNCTION}("
            closing = f", '{label}')"
            if use.kind is Kind.COMPARISON:  # This makes a number of a '5' on the other side.
                opening = f"CAST(({opening}"
                closing = f"{closing}) AS NUMERIC)"
            before[use.span.first] = opening + before[use.span.first]
            after[use.span.last] += closing
        for span in self.order_terms:
            after[span.last] += f" COLLATE {COLLATION} "

        pieces = []
        end = 0
        for token, opening, closing in zip(self.tokens.all, before, after, strict=True):
            gap = self.query[end : token.start]
            if opening and not gap and self.query[end - 1 : end].isalnum():
                gap = " "
            pieces += [gap, opening, self.query[token.start : token.end], closing]
            end = token.end
        return "".join(pieces) + self.query[end:]

    def check(self, value: Any, label: str) -> Any:
        if not isinstance(value, str):
            return value
        use, column = self.checks[label]
        number = column.number_of(value)
        if number is not None:
            return number
        if use.kind is Kind.EQUALITY and not is_quantity(value):
            return value  # A word is simply not equal.
        if use.kind is Kind.CAST and has_only_a_unit(value):
            return value
        self.problem = column.problem_with(value)
        raise ValueError(self.problem)

    def compare(self, first: str, second: str) -> int:
        """A collation cannot fail, so this only records a problem, for raise_problem."""
        if self.problem:
            return 0
        first_key = self.sort_key(first)
        second_key = self.sort_key(second)
        return (first_key > second_key) - (first_key < second_key)

    def sort_key(self, text: str) -> tuple[bool, float, str]:
        """Puts numbers before words. A term may turn out to be of a column that has only words."""
        for column in self.sorted_columns:
            if text in column.texts and column.number_of(text) is None:
                self.problem = column.problem_with(text)
        number = plain_number(text)
        return (number is None, number or 0, text)

    def raise_problem(self) -> None:
        if self.problem:
            raise sqlite3.OperationalError(self.problem) from None


def length_of(span: Span) -> int:
    return span.last - span.first


def has_only_a_unit(text: str) -> bool:
    """Is true of a text such as "5 kg", from which a cast takes the whole number."""
    number = PLAIN_NUMBER.match(text.strip())
    return number is not None and not re.search(r"\d|-$", text.strip()[number.end() :])
