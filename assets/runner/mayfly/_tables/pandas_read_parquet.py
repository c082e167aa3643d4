"""Serves pandas.read_parquet from the host's reader, when the frame is sure to be pyarrow's.

Any other call goes to pandas itself. That asks for pyarrow, so the run moves to a container. The
steps here are those of table_to_dataframe in pyarrow.pandas_compat.
"""

import ast
import functools
import inspect
import io
import json
import os
import re
from typing import Any

import pandas
from pandas._config import using_string_dtype

from mayfly import _host
from mayfly._tables import reader
from mayfly._tables.columns import Column
from mayfly._tables.parquet_arrays import NeedsArrowError, RawColumn, zone_named

MADE_UP_INDEX_NAME = re.compile(r"__index_level_\d+__")

# What may come of metadata, a path or values that are not as usual. pandas has its own words for
# each of those.
SURPRISES = (
    NeedsArrowError,
    _host.HostError,
    ArithmeticError,
    AttributeError,
    ImportError,
    LookupError,
    OSError,
    SyntaxError,
    TypeError,
    ValueError,
)


class Frame:
    """The parts of a frame, which are a file's columns and pandas' metadata about them."""

    def __init__(self, info: reader.TableInfo) -> None:
        schema = info.schema
        self.rows = info.rows
        self.attrs: str = schema["attrs"]
        self.metadata = json.loads(schema["pandas"] or '{"columns": [], "index_columns": []}')
        self.described = {column["field_name"]: column for column in self.metadata["columns"]}
        self.raw = {
            field["name"]: RawColumn(Column(info, number), field)
            for number, field in enumerate(schema["fields"] or ())
        }
        if not self.raw or len(self.raw) != len(info.columns):  # Some have the same name.
            raise NeedsArrowError

    def build(self, wanted: list[str] | None) -> Any:
        index_fields = [each for each in self.metadata["index_columns"] if isinstance(each, str)]
        fields = [name for name in wanted or self.raw if name not in index_fields]
        arrays = [self.column(name) for name in fields]
        frame = pandas.DataFrame._from_arrays(
            arrays, self.labels(fields), self.index(), verify_integrity=False
        )
        frame.attrs = json.loads(self.attrs) if self.attrs else self.metadata.get("attributes", {})
        return frame

    def plain_array(self, name: str) -> Any:
        raw = self.raw[name]
        described = self.described.get(name, {})
        if described.get("pandas_type") != "datetimetz":
            return raw.array()
        zone = described["metadata"]["timezone"]
        if zone == raw.field["zone"]:
            return raw.array()
        if not raw.field["zone"]:
            raise NeedsArrowError
        return raw.array().as_unit("ns").tz_convert(zone_named(zone))

    def column(self, name: str) -> Any:
        if name not in self.described:
            return self.plain_array(name)
        type_name = self.described[name]["numpy_type"]
        if "pyarrow" in type_name:
            raise NeedsArrowError
        dtype = pandas.api.types.pandas_dtype(type_name)
        if hasattr(dtype, "__from_arrow__"):
            return self.raw[name].extension_array(dtype)
        return self.plain_array(name)

    def index(self) -> Any:
        levels = []
        names = []
        for level in self.metadata["index_columns"]:
            if isinstance(level, str):
                name = self.described[level]["name"]
                is_made_up = name == level and MADE_UP_INDEX_NAME.fullmatch(level)
                levels.append(pandas.Series(self.plain_array(level)))
                names.append(None if is_made_up else name)
                continue
            numbers = pandas.RangeIndex(level["start"], level["stop"], level["step"])
            if len(numbers) == self.rows:
                levels.append(numbers)
                names.append(level["name"])

        if len(levels) > 1:
            return pandas.MultiIndex.from_arrays(levels, names=names)
        if levels:
            return pandas.Index(levels[0], name=names[0])
        return pandas.RangeIndex(self.rows)

    def labels(self, fields: list[str]) -> Any:
        """Returns the index of the columns. Parquet has each label as a text."""
        texts = [self.described.get(name, {"name": name})["name"] for name in fields]
        levels = self.metadata.get("column_indexes", [])
        if not texts or not all(isinstance(text, str) for text in texts):
            raise NeedsArrowError
        if len(levels) <= 1:
            labels = pandas.Index(texts, dtype=object)
            return typed_labels(labels, levels[0]) if levels else labels

        several = pandas.MultiIndex.from_tuples(list(map(ast.literal_eval, texts)))
        typed = [typed_labels(*pair) for pair in zip(several.levels, levels, strict=True)]
        return pandas.MultiIndex(typed, several.codes, names=[level.name for level in typed])


def typed_labels(labels: Any, level: dict[str, Any]) -> Any:
    types = (level["pandas_type"], level["numpy_type"])
    if types == ("int64", "int64"):
        return labels.astype("int64").rename(level["name"])
    is_text = types[0] in ("unicode", "string") or "mixed" in types[0]
    if not is_text or types[1] not in ("object", "str") or labels.inferred_type != "string":
        raise NeedsArrowError
    return labels.rename(level["name"])


def source_of(path: object) -> reader.Source:
    """Refuses a URL, and a path whose folders may be columns, as in year=2024/a.parquet."""
    if isinstance(path, (io.BytesIO, io.BufferedReader)) and path.tell() == 0:
        return path
    name = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not isinstance(name, str) or re.search(r"[:=]|^~", name):
        raise NeedsArrowError
    return name


def frame_of(path: object, engine: object = "auto", columns: Any = None) -> Any:
    """Takes the only arguments that it can serve. With any other, the call raises a TypeError."""
    if engine == "auto":
        engine = pandas.get_option("io.parquet.engine")
    if engine not in ("auto", "pyarrow") or using_string_dtype():
        raise NeedsArrowError
    is_list_of_names = isinstance(columns, list) and len(set(columns)) == len(columns) > 0
    if columns is not None and not is_list_of_names:
        raise NeedsArrowError
    info = reader.read(source_of(path), "parquet", columns)
    return Frame(info).build(columns)


def install() -> None:
    original = pandas.read_parquet
    signature = inspect.signature(original)

    def is_default(name: str, value: object) -> bool:
        return name in signature.parameters and value is signature.parameters[name].default

    @functools.wraps(original)
    def read_parquet(*arguments: Any, **options: Any) -> Any:
        given = {name: value for name, value in options.items() if not is_default(name, value)}
        try:
            return frame_of(*arguments, **given)
        except SURPRISES:
            pass  # An error from pandas is not to be shown as if this one had caused it.
        return original(*arguments, **options)

    for module in (pandas, pandas.io.api, pandas.io.parquet):
        module.read_parquet = read_parquet
