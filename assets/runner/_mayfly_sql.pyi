"""The module that assets/recipes/base/columns.c defines."""

from collections.abc import Callable
from sqlite3 import Connection

def attach(
    connection: Connection,
    name: str,
    declaration: str,
    rows: int,
    kinds: tuple[tuple[str, int], ...],
    load: Callable[[int], tuple[bytearray, ...]],
    /,
) -> None: ...
def add_statistics(connection: Connection, /) -> None: ...
