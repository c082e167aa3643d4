"""Writes a call's arguments as JSON."""

import json.encoder
import sys
from typing import Any, NoReturn

from mayfly._display import dataframes
from mayfly._run.values import Converter, Json, NoJsonFormError


def refuse(_value: object) -> NoReturn:
    raise TypeError


# This is json's own encoder, made once. It refuses NaN and all but JSON's own types.
write_plain = json.encoder.c_make_encoder(  # type: ignore[attr-defined]
    None, refuse, json.encoder.encode_basestring, None, ":", ",", False, False, False
)


def encode(tool: str, arguments: dict[str, Any]) -> bytes:
    try:
        text = "".join(write_plain(arguments, 0))
    except (TypeError, ValueError, RecursionError):
        text = ""
    if not text:
        plain = {name: convert(tool, name, value) for name, value in arguments.items()}
        text = "".join(write_plain(plain, 0))
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise TypeError(f"{tool}() got text with a lone surrogate, which is not UTF-8") from None


def convert(tool: str, name: str, value: object) -> Json:
    converter = WholeConverter()
    try:
        return converter.convert(value, 0)
    except NoJsonFormError:
        raise TypeError(
            f"{tool}() got an argument '{name}' with no JSON form, at a value of type "
            f"{converter.latest_type.__name__}: pass text, numbers, lists and dicts"
        ) from None


class WholeConverter(Converter):
    """Converts as for a run's value, but loses nothing: a table is all of its rows, as records."""

    def __init__(self) -> None:
        super().__init__(sys.maxsize)
        self.latest_type: type = object

    def convert(self, value: Any, depth: int) -> Json:
        self.latest_type = type(value)
        if type(value) is int:
            return value
        if isinstance(value, float) and value in (float("inf"), float("-inf")):
            raise NoJsonFormError
        return super().convert(value, depth)

    def other(self, value: Any, depth: int) -> Json:
        tables = sys.modules.get("mayfly._tables.table")
        if tables and isinstance(value, (tables.Table, tables.Column)):
            return self.convert(list(value), depth + 1)
        if dataframes.is_frame(value):
            return self.convert(records_of(value), depth + 1)
        return super().other(value, depth)


def records_of(frame: Any) -> object:
    """Keeps an index that says something, as the keys of a groupby do."""
    index = frame.index
    is_row_numbers = index.names == [None] and index.dtype.kind in "iu"
    if frame.ndim == 1 and is_row_numbers:
        return frame.tolist()
    if frame.ndim == 1 and index.is_unique:
        return frame.to_dict()
    if not is_row_numbers:
        frame = frame.reset_index()
    names = [dataframes.label(name) for name in frame.columns]
    if len(set(names)) < len(names):
        raise NoJsonFormError
    return [dict(zip(names, row, strict=True)) for row in frame.itertuples(index=False, name=None)]
