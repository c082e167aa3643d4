"""A SQLite connection over Tables. The C module _mayfly_sql has the virtual table."""

import sqlite3
from typing import Any

from mayfly._tables import notes, reader
from mayfly._tables.columns import CODES, Column
from mayfly._tables.files import path_of_table
from mayfly._tables.from_pandas import table_from_pandas
from mayfly._tables.host_query import answer_on_host
from mayfly._tables.named_columns import names_in
from mayfly._tables.number_checks import NumberChecks, without_checks
from mayfly._tables.table import LISTED_NAMES, Table, load
from mayfly._tables.tokens import Parameters, Tokens
from mayfly._tables.values import sql_values, table_of
from mayfly._tables.written_form import columns_wanted_as_written

# The type that SQLite is told for each of ours. For the rest it is TEXT.
SQL_TYPES = {"integer": "INTEGER", "boolean": "INTEGER", "float": "REAL", "blob": "", "any": ""}
MAX_COLUMNS = 2000  # SQLite's own limit
WITH_SHEETS = (".xlsx", ".xlsm")
NO_SUCH_TABLE = "no such table: "
AMOUNTS_OPTION = "amounts=True"  # in the note of each column that the option would convert


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def estimate_distinct(column: Column) -> int:
    """Returns how many values a column has, for the query planner. For numbers it is a guess."""
    if column._format == CODES:
        return column._entries
    return len(column) // 10


class Database:
    """One query's connection. It learns which tables the query needs from SQLite's errors."""

    def __init__(
        self, query: str, parameters: Parameters, given: dict[str, Any], sheet: str | int | None
    ) -> None:
        import _mayfly_sql

        self.connection = sqlite3.connect(":memory:")
        # Otherwise a misspelt "column" would be taken for a string.
        self.connection.setconfig(sqlite3.SQLITE_DBCONFIG_DQS_DML, False)
        _mayfly_sql.add_statistics(self.connection)
        self.given = {name.lower(): table for name, table in given.items()}
        self.tables: dict[str, Table] = {}  # those that the query has named
        self.notes: list[str] = []  # of those tables, as far as they matter to the query
        self.sheet = sheet
        self.sheet_is_used = False
        self.query = query
        self.parameters = parameters
        self.tokens = Tokens(query, parameters)
        self.checks = NumberChecks(self.tokens, self.connection)

    def answer(self) -> Table:
        result = self.ask_host()
        if result is None:
            result = self.ask_sqlite()
        if self.sheet is not None and not self.sheet_is_used:
            raise sqlite3.OperationalError("sheet was given, and the query names no workbook")
        result.notes = self.notes
        return result

    def ask_host(self) -> Table | None:
        if self.tokens[0].text not in ("select", "with"):
            return None
        # SQLite compiles the query without running it. That finds its tables, and words any error.
        self.execute("EXPLAIN ").close()
        if not self.tables or self.checks.checked_query() != self.query:
            return None
        return answer_on_host(self.query, self.parameters, self.tables)

    def ask_sqlite(self) -> Table:
        try:
            cursor = self.execute()
            rows = cursor.fetchall()
        finally:
            self.checks.raise_problem()
        names = [without_checks(description[0]) for description in cursor.description or ()]
        return table_of(names, [[row[i] for row in rows] for i in range(len(names))])

    def execute(self, prefix: str = "") -> sqlite3.Cursor:
        while True:
            statement = prefix + self.checks.checked_query()
            try:
                return self.connection.execute(statement, self.parameters)
            except sqlite3.OperationalError as error:
                problem = str(error)
            if not problem.startswith(NO_SUCH_TABLE):
                raise sqlite3.OperationalError(problem + self.hint_for(problem))
            name = problem.removeprefix(NO_SUCH_TABLE)
            if name in self.tables:  # SQLite takes sales.csv for the table csv in a database.
                hint = f"put a file's name in quotes, as in '{name}'"
                raise sqlite3.OperationalError(f"{problem}: {hint}")
            self.add(name)

    def hint_for(self, problem: str) -> str:
        """Lists each table's columns, if the problem is a name that is not among them."""
        if not problem.startswith(("no such column", "cannot join using column")):
            return ""
        hint = ""
        for name, table in self.tables.items():
            columns = ", ".join(map(quoted, table.columns[:LISTED_NAMES]))
            hint += f"; {name} has {columns}"
        return hint

    def find(self, name: str) -> Table:
        """Returns a table, and writes those of its notes that matter to the query."""
        given = self.given.get(name.lower())
        if given is None:
            return self.read_file(path_of_table(name, self.given))
        table = given if isinstance(given, Table) else table_from_pandas(given)
        untold = [note for note in table.notes if not notes.is_told(note)]
        notes.tell(name, notes.for_query(untold, self.query))
        as_written = columns_wanted_as_written(table, self.tokens)
        if as_written:
            raise sqlite3.OperationalError(
                f'column "{as_written[0]}" of {name} has numbers, and the query takes it for text: '
                'use it as numbers, or read it with types={name: "text"}'
            )
        return table

    def read_file(self, path: str) -> Table:
        # Most files need only the first reading, which read_table and describe share.
        options: dict[str, object] = {}
        names = names_in(self.tokens)
        if self.sheet is not None and path.lower().endswith(WITH_SHEETS):
            options["sheet"] = self.sheet
            self.sheet_is_used = True
        table = load(path, options, names)
        if any(AMOUNTS_OPTION in note for note in notes.for_query(table.notes, self.query)):
            options["amounts"] = True
            table = load(path, options, names)
        as_written = columns_wanted_as_written(table, self.tokens)
        if as_written:
            options["types"] = dict.fromkeys(as_written, "text")
            table = load(path, options, names)
        notes.tell(reader.label_of(path), notes.for_query(table.notes, self.query))
        return table

    def add(self, name: str) -> None:
        table = self.find(name)
        self.tables[name] = table
        self.notes += [f"{name}: {note}" for note in notes.for_query(table.notes, self.query)]
        width = len(table.columns)
        if not 0 < width <= MAX_COLUMNS:
            raise sqlite3.OperationalError(
                f"{name} has {width} columns, and SQL takes 1 to {MAX_COLUMNS}"
            )

        self.checks.add_table(name, table)
        definitions = [
            f"{quoted(column)} {SQL_TYPES.get(table.types[column], 'TEXT')}"
            for column in table.columns
        ]
        declaration = f"CREATE TABLE {quoted(name)} ({', '.join(definitions)})"
        from_host = [column for column in table._data.values() if type(column) is Column]
        if len(from_host) == width:
            self.attach(name, declaration, from_host)
        else:
            self.copy_rows(name, declaration, table)

    def attach(self, name: str, declaration: str, columns: list[Column]) -> None:
        """Makes a virtual table, which reads the columns' buffers where they are."""
        import _mayfly_sql

        def fetch(number: int) -> tuple[bytearray, ...]:
            return columns[number]._fetch()

        rows = len(columns[0])
        shapes = tuple((column._format, estimate_distinct(column)) for column in columns)
        _mayfly_sql.attach(self.connection, name, declaration, rows, shapes, fetch)

    def copy_rows(self, name: str, declaration: str, table: Table) -> None:
        self.connection.execute(declaration)
        placeholders = ", ".join("?" for _ in table.columns)
        rows = zip(*map(sql_values, table._data.values()), strict=True)
        self.connection.executemany(f"INSERT INTO {quoted(name)} VALUES ({placeholders})", rows)
