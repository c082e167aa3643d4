"""What code in a mayfly sandbox can use besides Python itself."""

from typing import TYPE_CHECKING

from mayfly._display.rich import display
from mayfly._errors import ToolError

if TYPE_CHECKING:
    from mayfly._tables.sql import sql
    from mayfly._tables.table import Table, read_csv, read_table

__all__ = ["Table", "ToolError", "display", "read_csv", "read_table", "sql"]


def __getattr__(name: str) -> object:
    """Spares a container that has no use for them the time that these take to import."""
    if name not in __all__:
        raise AttributeError(f"mayfly has no {name}: it has {', '.join(__all__)}")
    from mayfly._tables import sql as _sql
    from mayfly._tables import table as _table

    globals().update(
        Table=_table.Table, read_csv=_table.read_csv, read_table=_table.read_table, sql=_sql.sql
    )
    return globals()[name]
