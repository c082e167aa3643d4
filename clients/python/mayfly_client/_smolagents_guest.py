"""Passes an agent's variables and its final answer, with their types.

This file runs on both sides: the executor imports it, and gives it to the sandbox as an input. The
host decodes what hostile code has written, so `decode` builds only the types that it lists.
"""

import base64
import dataclasses
import datetime
import decimal
import enum
import importlib
import io
import json
import sys
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

ANSWER_TOOL = "smolagents_final_answer"


def final_answer(*positional: Any, **keywords: Any) -> NoReturn:
    """Give the agent its answer, and end the step."""
    send = getattr(sys.modules["mayfly.tools"], ANSWER_TOOL)
    send(json.dumps(encode([list(positional), keywords])))
    sys.exit(0)


def read_variables() -> Any:
    return decode(json.load(sys.stdin))


def encode(value: Any) -> Any:
    """Return a JSON scalar, a list, or an object whose one key names the type."""
    if isinstance(value, enum.Enum):
        return encode(value.value)
    if value is None or isinstance(value, (str, int, float)):
        return value
    if isinstance(value, list):
        return [encode(item) for item in value]
    if _is(value, "pandas.api.typing", "NAType", "NaTType"):
        return None
    if _is(value, "numpy", "datetime64"):
        return encode(value.astype("datetime64[us]").item())
    if _is(value, "numpy", "bool_", "integer"):
        return value.item()
    if _is(value, "numpy", "floating"):
        return float(value)
    if _is(value, "mayfly._tables.table", "Table", "Column"):
        return encode(list(value))
    name, content = _take_apart(value)
    return {name: encode(content)}


def _take_apart(value: Any) -> tuple[str, Any]:
    if isinstance(value, Mapping):
        return "dict", [[key, item] for key, item in value.items()]
    if dataclasses.is_dataclass(value):
        return "dict", [[f.name, getattr(value, f.name)] for f in dataclasses.fields(value)]
    for collection in (tuple, set, frozenset):
        if isinstance(value, collection):
            return collection.__name__, list(value)
    for moment in (datetime.datetime, datetime.date, datetime.time):
        if isinstance(value, moment):
            return moment.__name__, value.isoformat()
    if isinstance(value, datetime.timedelta):
        return "timedelta", [value.days, value.seconds, value.microseconds]
    if isinstance(value, decimal.Decimal):
        return "decimal", str(value)
    if isinstance(value, bytes):
        return "bytes", base64.b64encode(value).decode()
    return _take_apart_from_library(value)


def _take_apart_from_library(value: Any) -> tuple[str, Any]:
    if _is(value, "numpy", "ndarray"):
        return "array", list(value) if value.dtype.kind == "M" else value.tolist()
    if _is(value, "pandas", "Index"):
        return "index", [value.tolist(), list(value.names)]
    if _is(value, "pandas", "Series"):
        return "series", [value.tolist(), value.index, value.name]
    if _is(value, "pandas", "DataFrame"):
        columns = [column.tolist() for _, column in value.items()]
        return "frame", [columns, value.index, value.columns]
    png = io.BytesIO()
    if _is(value, "PIL.Image", "Image"):
        value.save(png, format="PNG")
        return "image", png.getvalue()
    if _is(value, "matplotlib.figure", "Figure"):
        value.savefig(png, format="png")
        return "image", png.getvalue()
    raise TypeError(f"a value of type {type(value).__name__} cannot pass to or from the sandbox")


def _is(value: object, module_name: str, *class_names: str) -> bool:
    """Import nothing, since an import would move the step to a larger runtime."""
    module = sys.modules.get(module_name)
    if module is None:
        return False
    return isinstance(value, tuple(getattr(module, name) for name in class_names))


def decode(value: Any) -> Any:
    if isinstance(value, list):
        return [decode(item) for item in value]
    if isinstance(value, dict):
        [(name, content)] = value.items()
        return BUILDERS[name](decode(content))
    return value


def _load(name: str) -> Any:
    """Import on need. One that the router can read would send all steps to the data runtime."""
    return importlib.import_module(name)


def _build_index(parts: Any) -> Any:
    labels, names = parts
    pandas = _load("pandas")
    if len(names) > 1:
        return pandas.MultiIndex.from_tuples(labels, names=names)
    return pandas.Index(labels, name=names[0], tupleize_cols=False)


def _build_series(parts: Any) -> Any:
    values, index, name = parts
    return _load("pandas").Series(list(values), index=index, name=name)


def _build_frame(parts: Any) -> Any:
    columns, index, names = parts
    by_position = {position: list(column) for position, column in enumerate(columns)}
    frame = _load("pandas").DataFrame(by_position, index=index)
    return frame.set_axis(names, axis="columns")


def _build_image(png: bytes) -> Any:
    return _load("PIL.Image").open(io.BytesIO(png), formats=["PNG"]).copy()


BUILDERS: dict[str, Callable[[Any], Any]] = {
    "dict": dict,
    "tuple": tuple,
    "set": set,
    "frozenset": frozenset,
    "datetime": datetime.datetime.fromisoformat,
    "date": datetime.date.fromisoformat,
    "time": datetime.time.fromisoformat,
    "timedelta": lambda parts: datetime.timedelta(*parts),
    "decimal": decimal.Decimal,
    "bytes": base64.b64decode,
    "array": lambda items: _load("numpy").array(items),
    "index": _build_index,
    "series": _build_series,
    "frame": _build_frame,
    "image": _build_image,
}
