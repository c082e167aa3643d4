"""Finds the columns of numbers that a query wants as the file has them.

For SQL the reader makes 3.5 of "$3.50". A query that was written with the file in view may take the
sign off itself, as in substr(price, 2), or look for price = '$3.50'. On numbers, both would give a
wrong answer and no error.
"""

from mayfly._tables import notes
from mayfly._tables.table import Table
from mayfly._tables.text_columns import is_quantity, plain_number
from mayfly._tables.tokens import Token, Tokens
from mayfly._tables.uses import COMPARISONS, EQUALITIES

COMPARING = {*COMPARISONS, *EQUALITIES, "in"}


def columns_wanted_as_written(table: Table, tokens: Tokens) -> list[str]:
    numeric = {
        name.lower(): name for name, kind in table.types.items() if kind in ("integer", "float")
    }
    wanted = []
    for position, token in enumerate(tokens.all):
        if token.kind != "name" or token.text not in numeric:
            continue
        name = numeric[token.text]
        was_converted = bool(notes.for_column(table.notes, name))
        if is_compared_with_writing(position, tokens):
            wanted.append(name)
        elif was_converted and is_taken_apart(position, tokens):
            wanted.append(name)
    return wanted


def is_taken_apart(position: int, tokens: Tokens) -> bool:
    function = tokens[tokens[position].parent - 1].text
    if function in ("trim", "ltrim", "rtrim"):
        function = tokens[tokens[tokens[position].parent].parent - 1].text
    after = position + 2 if tokens[position + 1].syntax == "not" else position + 1
    return function in ("substr", "substring") or tokens[after].syntax in ("like", "glob")


def is_compared_with_writing(position: int, tokens: Tokens) -> bool:
    if tokens[position - 1].syntax in COMPARING and is_written_form(tokens[position - 2]):
        return True
    other = position + 1
    while tokens[other].syntax in {*COMPARING, "not", "("}:
        other += 1
    return other > position + 1 and is_written_form(tokens[other])


def is_written_form(token: Token) -> bool:
    """Is true of strings such as '1,200', '$5' and '#DIV/0!'."""
    text = token.text.strip("'")
    if token.kind != "string" or plain_number(text) is not None:
        return False
    return is_quantity(text) or text.startswith("#")
