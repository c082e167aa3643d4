"""Serves pandas.read_csv of an input from the host's reader, when the frame is sure to be the same.

A patch to pandas calls the two hooks, and uses its own parser if they decline. The host's
rules are in internal/table/strict.go.
"""

import functools
import io
import json
import os
from collections.abc import Iterator
from typing import Any

import numpy
import pandas
from pandas._config import using_string_dtype
from pandas._libs import algos
from pandas._libs.internals import BlockPlacement
from pandas.core.internals.blocks import new_block_2d
from pandas.io.common import infer_compression
from pandas.io.parsers import readers

from mayfly import _host
from mayfly._tables import pandas_unfilled, reader

DTYPES = {"integer": "int64", "float": "float64", "boolean": "bool", "text": "object"}
SENT_AS = {"integer": "int64", "float": "float64", "boolean": "int64", "text": "int32"}
UNCERTAIN = ""  # the type of a column that only pandas' own parser can read
FEWEST_ROWS_ON_DEMAND = 16 << 10  # A frame with fewer is filled at once.

# Options that make no difference to a file that the host accepts, or that it is told of.
HARMLESS_VALUES = {
    "delimiter": (",", ";", "\t", "|"),
    "depr": (False,),  # pandas passes on a variable of its own, if parse_dates is given.
    "encoding": ("utf-8", "utf8", "UTF-8", "UTF8"),
    "engine": ("c",),
    "engine_specified": (True,),
    "header": (0,),
    "low_memory": (False,),
    "memory_map": (True,),
}
# Options that pandas applies to the columns once it has them.
APPLIED_LATER = {"usecols", "index_col", "parse_dates", "date_format", "dayfirst", "cache_dates"}

default_options: dict[str, object] = {}  # as pandas passes them to the hooks
served = 0  # how many calls the host has served, for tests and benchmarks


def unusual(options: dict[str, Any]) -> set[str]:
    """Returns the names of the options that may change the frame."""
    return {name for name, value in options.items() if not is_usual(name, value)}


def is_usual(name: str, value: object) -> bool:
    if name in default_options and value is default_options[name]:
        return True
    # The types are compared first, since 0 equals False, and an array cannot be compared at all.
    harmless = HARMLESS_VALUES.get(name, ())
    return any(type(value) is type(each) and value == each for each in harmless)


class HostTable:
    """An input as the host has read it."""

    def __init__(self, info: reader.TableInfo) -> None:
        self.info = info
        self.rows = info.rows
        self.names = [column.name for column in info.columns]
        self.types = [column.type for column in info.columns]

    def pieces(self, column: int, part: int) -> Iterator[memoryview]:
        """Does what _host.ask does, without its copy of each answer."""
        size = self.info.columns[column].part_sizes[part]
        for offset in range(0, size, reader.PIECE_SIZE):
            request = b"%d %d %d %d" % (self.info.handle, column, part, offset)
            reply = _host.transport(_host.ASK, _host.pack("column", request))
            # A reply is a refusal and an answer, each after four bytes that give its length.
            if any(reply[:4]):
                raise _host.HostError(_host.unpack(reply)[0].decode())
            yield memoryview(reply)[8:]

    def dictionary(self, column: int) -> Any:
        """Returns an array of a text column's entries, each of which the host ends with a NUL."""
        entries = numpy.empty(self.info.columns[column].entries, object)
        filled = 0
        unfinished = b""
        for piece in self.pieces(column, reader.TEXT):
            whole, nul, unfinished = (unfinished + piece).rpartition(b"\0")
            if nul:
                texts = whole.decode().split("\0")
                entries[filled : filled + len(texts)] = numpy.fromiter(texts, object, len(texts))
                filled += len(texts)
        return entries

    def fill(self, column: int, target: Any) -> None:
        """Goes piece by piece, so that nothing as big as the column is made on the way."""
        kind = self.types[column]
        dictionary = self.dictionary(column) if kind == "text" else None
        start = 0
        for piece in self.pieces(column, reader.VALUES):
            values = numpy.frombuffer(piece, SENT_AS[kind])
            end = start + len(values)
            if dictionary is None:
                target[start:end] = values
            else:
                codes = values.astype(numpy.intp)
                algos.take_1d_object_object(dictionary, codes, target[start:end], numpy.nan)
            start = end

    def array(self, column: int) -> Any:
        values = numpy.empty(self.rows, DTYPES[self.types[column]])
        self.fill(column, values)
        return values

    def frame(self) -> Any:
        """Builds the frame as pandas holds one, with one block for the columns of each type."""
        blocks = []
        unfilled: pandas_unfilled.Fillers = {}
        for kind, dtype in DTYPES.items():
            columns = [column for column, each in enumerate(self.types) if each == kind]
            if not columns:
                continue
            block = numpy.empty((len(columns), self.rows), dtype)
            for position, column in enumerate(columns):
                unfilled[column] = functools.partial(self.fill, column, block[position])
            blocks.append(new_block_2d(block, BlockPlacement(numpy.array(columns))))
        labels = pandas.Index._simple_new(numpy.array(self.names, object))
        axes = [labels, pandas.RangeIndex._simple_new(range(self.rows))]
        manager = pandas_unfilled.manager_of(tuple(blocks), axes, unfilled)
        if self.rows < FEWEST_ROWS_ON_DEMAND:
            pandas_unfilled.fill(manager, list(unfilled))
        return pandas.DataFrame._from_mgr(manager, axes)


def open_table(
    source: object, options: dict[str, Any], columns: list[int] | None = None
) -> HostTable | None:
    """Returns None unless the source is the plain path of an unchanged input."""
    path = os.fspath(source) if isinstance(source, os.PathLike) else source
    if not isinstance(path, str) or ":" in path or path.startswith("~"):
        return None
    if using_string_dtype() or infer_compression(path, "infer"):
        return None
    try:
        name = reader.input_name(path)
        if not name:
            return None
        answer = _host.ask("frame", _host.pack(name, options["delimiter"], json.dumps(columns)))
        return HostTable(reader.TableInfo(json.loads(answer)))
    except (OSError, ValueError, _host.HostError):
        return None  # pandas will meet the same trouble, and tell of it in its own words.


def whole_frame(source: object, options: dict[str, Any]) -> Any:
    """The first hook. It makes the frame itself, if pandas would only stack the columns."""
    global served
    if unusual(options):
        return None
    table = open_table(source, options)
    if table is None or not table.names or UNCERTAIN in table.types:
        return None
    pandas_would_rename = "" in table.names or len(set(table.names)) < len(table.names)
    if pandas_would_rename:
        return None
    frame = table.frame()
    served += 1
    return frame


class StandIn:
    """Takes the place of pandas' TextReader once that has read the header."""

    leading_cols = 0

    def __init__(self, text_reader: Any, table: HostTable, wanted: list[int]) -> None:
        self.table = table
        self.wanted = wanted
        self.close = text_reader.close

    def read(self, rows: None) -> dict[int, Any]:
        return {column: self.table.array(column) for column in self.wanted}


def wanted_columns(text_reader: Any) -> list[int]:
    """Returns the columns that usecols chooses, or none if one of those is not in the file."""
    (header,) = text_reader.header
    chosen = text_reader.usecols
    if chosen is None:
        return list(range(len(header)))
    wanted = [column for column, name in enumerate(header) if column in chosen or name in chosen]
    return wanted if len(wanted) == len(chosen) else []


def columns_only(source: object, options: dict[str, Any], parser: Any) -> None:
    """The second hook. It supplies the columns, and leaves names, dates and index to pandas."""
    global served
    if unusual(options) - APPLIED_LATER or callable(options["usecols"]):
        return
    engine = parser._engine
    text_reader = engine._reader
    wanted = [] if text_reader.leading_cols else wanted_columns(text_reader)
    table = open_table(source, options, wanted) if wanted else None
    if table is None or text_reader.table_width != len(table.types):
        return
    if any(table.types[column] == UNCERTAIN for column in wanted):
        return

    # pandas leaves a column as text if it is to parse dates from it.
    (header,) = text_reader.header
    with_dates = engine._set_noconvert_dtype_columns(wanted, [header[column] for column in wanted])
    if any(column not in wanted or table.types[column] != "text" for column in with_dates):
        return

    engine._reader = StandIn(text_reader, table, wanted)
    engine.low_memory = False  # Otherwise pandas would copy each column, to join its one piece.
    served += 1


def install() -> None:
    # One call with no options shows what their defaults are.
    readers._whole_frame = lambda source, options: default_options.update(options)
    pandas.read_csv(io.StringIO("a"))

    readers._whole_frame = whole_frame
    readers._columns_only = columns_only
