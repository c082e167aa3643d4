"""Writing what a function returned as JSON."""

import dataclasses
import datetime
import decimal
import enum
import json
import math
import pathlib
import re
import sys
import uuid
from collections.abc import Iterable, Mapping
from typing import Any

UNCHANGED = frozenset([str, int, bool, type(None)])
STRING_OR_INFINITY = re.compile(r'("[^"\\]*(?:\\.[^"\\]*)*")|Infinity')


def encode(value: object) -> bytes:
    """Raise TypeError if the value has no JSON form."""
    try:
        text = json.dumps(to_plain(value), ensure_ascii=False, separators=(",", ":"))
    except RecursionError:
        raise TypeError("it contains itself, or is nested too deeply") from None
    if "Infinity" in text:
        # JSON has no word for it, but Python reads a number that is out of range as infinite.
        text = STRING_OR_INFINITY.sub(lambda match: match[1] or "1e999", text)
    return text.encode(errors="backslashreplace")  # which is JSON's escape for a lone surrogate


def to_plain(value: Any) -> Any:
    """Return the value in the types that json can write."""
    kind = type(value)
    if kind in UNCHANGED:
        return value
    if kind is dict:
        return _mapping(value)
    if isinstance(value, enum.Enum):
        return to_plain(value.value)
    if isinstance(value, float):
        return None if math.isnan(value) else value
    if isinstance(value, (str, int)):
        return value
    if kind is list:
        return [to_plain(item) for item in value]
    return to_plain(_simpler(value))


def _mapping(value: Mapping[Any, Any]) -> dict[str, Any]:
    plain = {key if type(key) is str else _key(key): to_plain(item) for key, item in value.items()}
    if len(plain) < len(value):
        raise TypeError("two keys of a dict are the same as text")
    return plain


def _key(key: object) -> str:
    plain = to_plain(key)
    return plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)


def _simpler(value: Any) -> Any:
    """Take one step towards JSON's types."""
    # If the application has not imported a library, the value cannot be of one of its types.
    pandas = sys.modules.get("pandas")
    numpy = sys.modules.get("numpy")
    if pandas and (value is pandas.NA or value is pandas.NaT):
        return None
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, decimal.Decimal):
        is_whole = value.is_finite() and value == value.to_integral_value()
        return int(value) if is_whole else float(value)
    if isinstance(value, (uuid.UUID, pathlib.PurePath)):
        return str(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if numpy and isinstance(value, (numpy.ndarray, numpy.generic)):
        return _from_numpy(value)
    if pandas and isinstance(value, (pandas.DataFrame, pandas.Series)):
        return _from_pandas(value)
    return _from_methods(value)


def _from_methods(value: Any) -> Any:
    if hasattr(value, "model_dump"):  # pydantic
        return value.model_dump(mode="json", by_alias=True)
    for method in ("_asdict", "to_dicts", "to_pylist"):  # named tuples, Polars and Arrow
        if hasattr(value, method):
            return getattr(value, method)()
    if hasattr(value, "keys"):  # mappings, and the rows of sqlite3
        return _from_pairs(list(value.keys()), [value[key] for key in value.keys()])
    if isinstance(value, Iterable) and not isinstance(value, (bytes, bytearray, memoryview)):
        return list(value)
    raise TypeError(f"it holds a value of type {type(value).__name__}")


def _from_pairs(keys: list[Any], values: Iterable[Any]) -> dict[Any, Any]:
    whole = dict(zip(keys, values, strict=True))
    if len(whole) < len(keys):
        raise TypeError("two of its columns or labels have the same name")
    return whole


def _from_numpy(value: Any) -> Any:
    # In nanoseconds, times would become bare integers, and a long double would stay as it is.
    types = {"M": "datetime64[us]", "m": "timedelta64[us]"}
    if value.dtype.kind in types and value.dtype.name != "datetime64[D]":
        return value.astype(types[value.dtype.kind]).tolist()
    if value.dtype.kind == "f":
        return value.astype(float).tolist()
    return value.tolist()


def _from_pandas(table: Any) -> Any:
    """Keep an index that says something, as the keys of a groupby do."""
    is_row_numbers = table.index.names == [None] and table.index.dtype.kind in "iu"
    if table.ndim == 1:
        return table.tolist() if is_row_numbers else _from_pairs(list(table.index), table.tolist())
    if not is_row_numbers:
        table = table.reset_index()
    names = list(table.columns)
    return [_from_pairs(names, row) for row in table.itertuples(index=False, name=None)]
