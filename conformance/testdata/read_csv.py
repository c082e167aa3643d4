"""Reads inputs with the host's reader and with pandas' own, and compares all that shows.

stdin is JSON: pairs of an input's name and options for pandas.read_csv.
"""

import json
import sys
import warnings
from typing import Any

import pandas as pd
from mayfly._tables import pandas_read_csv
from pandas.io.parsers import readers

pandas_read_csv.FEWEST_ROWS_ON_DEMAND = 8  # About half of the generated files have fewer.

HOST_HOOKS = (readers._whole_frame, readers._columns_only)


def decline(*_: object) -> None:
    """A hook that returns None leaves the file to pandas' own parser."""


def set_hooks(whole_frame: Any, columns_only: Any) -> None:
    readers._whole_frame = whole_frame
    readers._columns_only = columns_only


def exact_cells(array: Any) -> str | bytes:
    """Bytes tell 0.0 from -0.0, and reprs tell None from NaN and 1 from "1"."""
    return repr(array.tolist()) if array.dtype == object else array.tobytes()


def read(name: str, options: dict[str, Any]) -> tuple[Any, object]:
    """Returns the frame and its finest details, or None and the error."""
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        try:
            frame = pd.read_csv(name, **options)
        except Exception as error:
            return None, repr(error)

    arrays = [frame.index.to_numpy(), frame.columns.to_numpy()]
    arrays += [column.to_numpy() for _, column in frame.items()]
    cells = [exact_cells(array) for array in arrays]
    writeable = [array.flags.writeable for array in arrays]
    messages = [str(warning.message) for warning in warned]
    return frame, (cells, writeable, messages)


def compare(name: str, options: dict[str, Any]) -> None:
    set_hooks(*HOST_HOOKS)
    served_before = pandas_read_csv.served
    got, got_details = read(name, options)
    if pandas_read_csv.served == served_before and got is not None:
        return  # pandas' own parser read it.

    set_hooks(decline, decline)
    want, want_details = read(name, options)
    assert got_details == want_details, f"{got_details} != {want_details}"
    if want is not None:
        pd.testing.assert_frame_equal(
            got, want, check_exact=True, check_index_type=True, check_column_type=True
        )


differences = []
for name, options in json.load(sys.stdin):
    try:
        compare(name, options)
    except AssertionError as error:
        differences.append(f"{name} {options}: {str(error)[:600]}")
{"Served": pandas_read_csv.served, "Differences": differences}
