"""Serves pandas.read_csv of an input from the host's reader, when the frame is sure to be the same.

A patch to pandas calls the two hooks, and uses its own parser if they decline. The host's
rules are in internal/table/strict.go.
"""

import io
import json
import os
from collections.abc import Iterator
from typing import Any

import numpy
import pandas
from pandas._config import using_string_dtype
from pandas._libs.internals import BlockPlacement
from pandas.core.internals.blocks import new_block_2d
from pandas.core.internals.managers import BlockManager
from pandas.io.common import infer_compression
from pandas.io.parsers import readers

from mayfly import _host
from mayfly._tables import columns as _columns

DTYPES = {"integer": "int64", "float": "float64", "boolean": "bool", "text": "object"}
SENT_AS = DTYPES | {"boolean": "int64", "text": "int32"}
VALUES, TEXT = 0, 3  # parts of a column

# Options that make no difference to a file that the host accepts, or that it is told of.
HARMLESS = {
    "delimiter": (",", ";", "\t", "|"),
    "encoding": ("utf-8", "utf8", "UTF-8", "UTF8"),
    "engine": ("c",),
    "engine_specified": (True,),
    "header": (0,),
    "low_memory": (False,),
    "memory_map": (True,),
}
# Options that pandas applies to the columns once it has them.
AFTERWARDS = {"usecols", "index_col", "parse_dates", "date_format", "dayfirst", "cache_dates"}

defaults: dict[str, object] = {}
served = 0  # how many calls were, for tests and benchmarks


def unusual(options: dict[str, Any]) -> set[str]:
    """Returns the names of the options that may change the frame."""
    return {
        name
        for name, value in options.items()
        if value is not defaults.get(name, options)
        and not any(type(value) is type(each) and value == each for each in HARMLESS.get(name, ()))
    }


class Table:
    """An input as the host has read it."""

    def __init__(self, answer: dict[str, Any]) -> None:
        self.handle, self.rows, self.columns = answer["handle"], answer["rows"], answer["columns"]
        self.names: list[str] = [column[0] for column in self.columns]
        self.types: list[str] = [column[1] for column in self.columns]

    def pieces(self, column: int, part: int) -> Iterator[memoryview]:
        """Is _host.ask without its copy of each answer."""
        for offset in range(0, self.columns[column][3 + part], _columns.PIECE):
            request = b"%d %d %d %d" % (self.handle, column, part, offset)
            reply = _host.transport(_host.ASK, _host.pack("column", request))
            if any(reply[:4]):  # the length of a refusal
                raise _host.HostError(_host.unpack(reply)[0].decode())
            yield memoryview(reply)[8:]

    def fill(self, column: int, target: Any) -> Any:
        """Goes piece by piece, so that nothing as big as the column is made on the way."""
        kind, row = self.types[column], 0
        if kind == "text":
            words: list[object] = [*b"".join(self.pieces(column, TEXT)).decode().split("\0")]
            words[-1] = numpy.nan  # which the code -1 finds
            entries = numpy.fromiter(words, object, len(words))
        for piece in self.pieces(column, VALUES):
            values = numpy.frombuffer(piece, SENT_AS[kind])
            rows, row = target[row : row + len(values)], row + len(values)
            if kind == "text":
                entries.take(values, out=rows, mode="wrap")
            else:
                rows[:] = values
        return target


def open_table(source: object, options: dict[str, Any]) -> Table | None:
    path = os.fspath(source) if isinstance(source, os.PathLike) else source
    if not isinstance(path, str) or ":" in path or path.startswith("~"):
        return None
    if using_string_dtype() or infer_compression(path, "infer"):
        return None
    try:
        if name := _columns.input_name(path):
            return Table(json.loads(_host.ask("frame", _host.pack(name, options["delimiter"]))))
    except (OSError, ValueError, _host.HostError):
        pass  # pandas will meet the same, and say so in its own words
    return None


def whole_frame(source: object, options: dict[str, Any]) -> Any:
    """Is the first hook. It makes the frame itself, if pandas would only stack the columns."""
    global served
    if unusual(options) or not (table := open_table(source, options)):
        return None
    names, types = table.names, table.types
    if not names or "" in types or "" in names or len(set(names)) < len(names):
        return None
    blocks = []
    for kind, dtype in DTYPES.items():
        if places := [i for i, each in enumerate(types) if each == kind]:
            values = numpy.empty((len(places), table.rows), dtype)
            for row, column in enumerate(places):
                table.fill(column, values[row])
            blocks.append(new_block_2d(values, BlockPlacement(numpy.array(places))))
    labels = pandas.Index._simple_new(numpy.array(names, object))
    axes = [labels, pandas.RangeIndex._simple_new(range(table.rows))]
    served += 1
    return pandas.DataFrame._from_mgr(BlockManager(tuple(blocks), axes, False), axes)


class StandIn:
    """Takes the place of pandas' TextReader once that has read the header."""

    leading_cols = 0

    def __init__(self, reader: Any, table: Table, wanted: list[int]) -> None:
        self.table, self.wanted, self.close = table, wanted, reader.close
        self.needed_as_text: list[int] = []
        self.set_noconvert = self.needed_as_text.append

    def read(self, rows: None) -> dict[int, Any]:
        table = self.table
        return {
            i: table.fill(i, numpy.empty(table.rows, DTYPES[table.types[i]])) for i in self.wanted
        }

    def read_low_memory(self, rows: None) -> list[dict[int, Any]]:
        return [self.read(rows)]


def columns_only(source: object, options: dict[str, Any], parser: Any) -> None:
    """Is the second hook. It supplies the columns, and leaves names, dates and index to pandas."""
    global served
    if not unusual(options) <= AFTERWARDS or callable(options["usecols"]):
        return
    engine = parser._engine
    reader, table = engine._reader, open_table(source, options)
    if not table or reader.leading_cols or reader.table_width != len(table.types):
        return
    (header,), chosen = reader.header, reader.usecols
    wanted = [i for i, name in enumerate(header) if chosen is None or i in chosen or name in chosen]
    if not wanted or (chosen is not None and len(wanted) != len(chosen)):
        return
    if not all(table.types[i] for i in wanted):
        return
    engine._reader = stand_in = StandIn(reader, table, wanted)
    engine._set_noconvert_columns()
    if all(0 <= i < len(header) and table.types[i] == "text" for i in stand_in.needed_as_text):
        served += 1
    else:
        engine._reader = reader


def install() -> None:
    readers._whole_frame = lambda source, options: defaults.update(options)
    pandas.read_csv(io.StringIO("a"))
    readers._whole_frame, readers._columns_only = whole_frame, columns_only
