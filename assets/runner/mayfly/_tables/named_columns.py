"""Finds the names that a query may use for columns, so that the host need read no others."""

from mayfly._tables.tokens import Tokens

# After one of these, a star stands for all columns.
BEFORE_ALL_COLUMNS = ("select", "distinct", "all", "returning", ",", ".")
# A natural join uses columns that it does not name, and the others show the types of all.
USING_ALL_COLUMNS = ("natural", "pragma_", "sqlite_")
# The host takes only so much, and JSON may need twelve bytes for a character.
MAX_CHARACTERS = 16_000


def names_in(tokens: Tokens) -> list[str] | None:
    """Returns None if the query may use any column.

    SQLite lets a keyword or a string serve as a name in some places, so those count too.
    """
    names = set()
    for position, token in enumerate(tokens.all):
        name = unquoted(tokens.query[token.start : token.end])
        before = tokens[position - 1]
        if token.syntax == "*" and before.text in BEFORE_ALL_COLUMNS:
            return None
        is_whole_table = before.syntax == "in" and token.syntax != "("
        if is_whole_table or name.lower().startswith(USING_ALL_COLUMNS):
            return None
        if token.kind != "number":
            names.add(name)
    if sum(len(name) + 1 for name in names) > MAX_CHARACTERS:
        return None
    return sorted(names)


def unquoted(text: str) -> str:
    if text[0] not in "\"'`[":
        return text
    quote = text[-1]
    return text[1:-1].replace(quote * 2, quote)
