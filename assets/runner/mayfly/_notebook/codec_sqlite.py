"""SQLite's connections and cursors. A database in memory is carried whole."""

import contextlib
import sqlite3
from typing import Any

from mayfly._notebook.codec import Node, NotDataError, Reader, Writer, register_code
from mayfly._paths import DATA, HOME

ATTRIBUTES = ("isolation_level", "row_factory", "text_factory")
PRAGMAS = ("foreign_keys", "recursive_triggers", "query_only")
STORED_TYPES = {type(None), int, float, str, bytes}


def query(connection: sqlite3.Connection, statement: str) -> list[Any]:
    """Returns plain rows, whatever factories the code has set."""
    cursor = connection.cursor()
    cursor.row_factory = None
    text_factory = connection.text_factory
    connection.text_factory = str
    try:
        return cursor.execute(statement).fetchall()
    finally:
        connection.text_factory = text_factory


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def is_closed(connection: sqlite3.Connection) -> bool:
    try:
        return connection.total_changes < 0
    except sqlite3.ProgrammingError:
        return True


def detected_types(connection: sqlite3.Connection) -> int:
    """Finds out what connect was given for detect_types, which no attribute has."""
    probe = """SELECT type, '' AS "a [text]" FROM sqlite_master UNION ALL SELECT 'a', 'a'"""
    converters = dict(sqlite3.converters)
    sqlite3.register_converter("text", lambda _: None)
    try:
        declared, named = query(connection, probe)[-1]
    finally:
        sqlite3.converters.clear()
        sqlite3.converters.update(converters)
    return sqlite3.PARSE_DECLTYPES * (declared is None) + sqlite3.PARSE_COLNAMES * (named is None)


def functions_of(connection: sqlite3.Connection) -> set[str]:
    return {name for (name,) in query(connection, "SELECT name FROM pragma_function_list")}


def caveats_of(writer: Writer, connection: sqlite3.Connection) -> dict[str, str]:
    """Commits, and returns what a later step's connection will be without."""
    key = "caveats", id(connection)
    if key in writer.store.notes:  # The connection has been written before, and so is committed.
        return dict(writer.store.notes[key])
    caveats = {}
    if connection.in_transaction:
        connection.commit()
        caveats["the transaction"] = "it was committed, so a later step cannot roll it back"
    with contextlib.closing(sqlite3.connect(":memory:")) as new:
        if added := functions_of(connection) - functions_of(new):
            caveats["the functions"] = "add these again: " + ", ".join(sorted(added))
    writer.store.notes[key] = caveats
    return caveats


def write_database(writer: Writer, connection: sqlite3.Connection, name: str, path: str) -> Node:
    """Writes the path of a database's file, or else its content."""
    if path.startswith((DATA + "/", HOME + "/")):
        return [name, path, None]
    if path:
        raise NotDataError("its database is a file outside the working folder")
    [(pages,)] = query(connection, f"PRAGMA {quoted(name)}.page_count")
    return [name, ":memory:", writer.buffer(connection.serialize(name=name)) if pages else None]


def write_connection(writer: Writer, connection: sqlite3.Connection) -> list[Node]:
    kind = writer.refer_to(type(connection))
    if is_closed(connection):
        return [kind]
    writer.caveats |= caveats_of(writer, connection)
    pragmas = [query(connection, f"PRAGMA {name}")[0][0] for name in PRAGMAS]
    options = {"detect_types": detected_types(connection), "autocommit": connection.autocommit}

    databases = [
        write_database(writer, connection, name, path)
        for _, name, path in query(connection, "PRAGMA database_list")
        if name != "temp"
    ]
    temporary = writer.write(dump_temporary(connection))
    attributes = [writer.write(getattr(connection, name)) for name in ATTRIBUTES]
    return [kind, options, databases, pragmas, temporary, attributes]


def dump_temporary(connection: sqlite3.Connection) -> list[Any]:
    """Returns each temporary object's statement, name and rows. SQLite cannot load them whole."""
    listing = "SELECT type, name, sql FROM sqlite_temp_master WHERE name NOT LIKE 'sqlite_%'"
    dump = []
    for kind, name, statement in query(connection, listing + " ORDER BY type != 'table', rowid"):
        rows = []
        if kind == "table":
            columns = query(connection, f"PRAGMA temp.table_info({quoted(name)})")
            # The plus sign hides a column's type from the converters.
            values = ", ".join("+" + quoted(column[1]) for column in columns)
            rows = query(connection, f"SELECT {values} FROM temp.{quoted(name)}")
        if kind != "index":
            statement = statement.replace("CREATE", "CREATE TEMP", 1)
        dump.append((statement, name, rows))
    return dump


def read_connection(reader: Reader, kind: str, *fields: Any) -> sqlite3.Connection:
    connect = reader.definition(kind)
    if not fields:
        closed: sqlite3.Connection = connect(":memory:")
        closed.close()
        return closed

    options, databases, pragmas, temporary, attributes = fields
    _, main_path, _ = databases[0]
    connection: sqlite3.Connection = connect(
        main_path, detect_types=options["detect_types"], autocommit=True, check_same_thread=False
    )
    for name, path, content in databases:
        if name != "main":
            connection.execute("ATTACH ? AS ?", (path, name))
        if content is not None:
            connection.deserialize(reader.buffer(content), name=name)
    for statement, name, rows in reader.read(temporary):
        connection.execute(statement)
        if rows:
            marks = ", ".join("?" * len(rows[0]))
            connection.executemany(f"INSERT INTO temp.{quoted(name)} VALUES ({marks})", rows)

    for name, value in zip(PRAGMAS, pragmas, strict=True):
        connection.execute(f"PRAGMA {name} = {int(value)}")
    for name, value in zip(ATTRIBUTES, reader.many(attributes), strict=True):
        setattr(connection, name, value)
    connection.autocommit = options["autocommit"]
    return connection


def unread_rows(writer: Writer, cursor: sqlite3.Cursor) -> list[Any] | None:
    """Returns None if the cursor is closed. The rows can be taken only once."""
    key = "rows", id(cursor)
    if key not in writer.store.notes:
        row_factory = cursor.row_factory
        cursor.row_factory = None
        try:
            # One row too many shows that they cannot be carried.
            writer.store.notes[key] = cursor.fetchmany(most_rows(cursor) + 1)
        except sqlite3.ProgrammingError:
            writer.store.notes[key] = None
        cursor.row_factory = row_factory
    rows: list[Any] | None = writer.store.notes[key]
    return rows


def most_rows(cursor: sqlite3.Cursor) -> int:
    """Returns how many rows fit in the parameters of one statement, on every engine."""
    return 32_000 // len(cursor.description or [None])


def write_cursor(writer: Writer, cursor: sqlite3.Cursor) -> list[Node]:
    rows = unread_rows(writer, cursor)
    names = [column[0] for column in cursor.description or ()]
    is_converted = any(type(value) not in STORED_TYPES for row in rows or () for value in row)
    if is_converted or len(rows or ()) > most_rows(cursor):
        raise NotDataError("its unread rows are too many, or converted: run its query again")
    return writer.many([cursor.connection, cursor.row_factory, cursor.arraysize, names, rows])


def read_cursor(reader: Reader, *nodes: Node) -> sqlite3.Cursor:
    connection, row_factory, size, names, rows = reader.many(list(nodes))
    if is_closed(connection):
        connection = sqlite3.connect(":memory:")
        rows = None
    cursor: sqlite3.Cursor = connection.cursor()
    cursor.row_factory = row_factory
    cursor.arraysize = size
    if rows is None:
        cursor.close()
    elif names:
        select_again(cursor, names, rows)
    return cursor


def select_again(cursor: sqlite3.Cursor, names: list[str], rows: list[Any]) -> None:
    """Gives the cursor these rows to read, under these names."""
    columns = ", ".join(f"column{i + 1} AS {quoted(name)}" for i, name in enumerate(names))
    given = rows or [[None] * len(names)]
    marks = ", ".join(["(" + ", ".join("?" * len(names)) + ")"] * len(given))
    values = [value for row in given for value in row]
    cursor.execute(f"SELECT {columns} FROM (VALUES {marks}) LIMIT {len(rows)}", values)


def write_row(writer: Writer, row: sqlite3.Row) -> list[Node]:
    return [writer.refer_to(sqlite3.Row), writer.layout(row.keys()), writer.many(row)]


def read_row(reader: Reader, kind: str, layout: Node, values: list[Node]) -> Any:
    """A row takes its names from a cursor."""
    names = reader.read(layout)
    key = "names", names
    if key not in reader.store.notes:
        reader.store.notes[key] = sqlite3.connect(":memory:").cursor()
        select_again(reader.store.notes[key], names, [])
    return reader.definition(kind)(reader.store.notes[key], tuple(reader.many(values)))


def write_whole(write: Any) -> Any:
    return lambda writer, value: writer.within(value, lambda: write(writer, value))


register_code(
    "sqlite3.connection", sqlite3.Connection, write_whole(write_connection), read_connection
)
register_code("sqlite3.cursor", sqlite3.Cursor, write_whole(write_cursor), read_cursor)
register_code("sqlite3.row", sqlite3.Row, write_row, read_row, mutable=False)
