"""Puts the options of read_table in the host's terms. Models often write them as for pandas."""

import datetime
from collections.abc import Iterable
from typing import Any

# What pandas calls the same options.
SYNONYMS = {
    "sep": "delimiter",
    "quotechar": "quote",
    "escapechar": "escape",
    "dtype": "types",
    "skiprows": "skip_rows",
    "skipfooter": "skip_footer",
    "sheet_name": "sheet",
    "na_values": "missing",
    "on_bad_lines": "bad_rows",
}

TYPE_NAMES: dict[object, str] = {
    int: "integer",
    float: "float",
    bool: "boolean",
    str: "text",
    bytes: "blob",
    datetime.date: "date",
    datetime.datetime: "datetime",
    "int": "integer",
    "bool": "boolean",
    "str": "text",
}


def normalized(given: dict[str, Any]) -> dict[str, object]:
    options = {
        SYNONYMS.get(name, name): value for name, value in given.items() if value is not None
    }
    if "header" in given:
        options["header"] = normalized_header(given["header"])
    if "types" in options:
        options["types"] = normalized_types(options["types"])
    for name in ("missing", "names"):
        if name in options:
            options[name] = list_of_texts(options[name])
    return options


def normalized_header(header: object) -> object:
    """To pandas, None is no header, and a number is the header's row."""
    if header is None:
        return False
    if isinstance(header, bool):
        return header
    if header == 0:
        return True
    if header == 1:
        raise ValueError("header is True or False: use skip_rows for rows above it")
    return header


def normalized_types(types: object) -> dict[str, str]:
    by_column = types if isinstance(types, dict) else {"*": types}
    return {name: TYPE_NAMES.get(kind, str(kind)) for name, kind in by_column.items()}


def list_of_texts(values: str | Iterable[object]) -> list[str]:
    if isinstance(values, str):
        return [values]
    return [str(value) for value in values]
