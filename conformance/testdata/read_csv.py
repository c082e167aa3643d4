"""Reads each input with each of its options, with the host's reader and without, and compares all that shows."""

import json
import sys
import warnings

import pandas as pd
from mayfly._tables import pandas_read_csv as _read_csv
from pandas.io.parsers import readers

hooks = readers._whole_frame, readers._columns_only


def attempt(name, options):
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        try:
            frame = pd.read_csv(name, **options)
        except Exception as error:
            return None, repr(error)
    # Bytes tell 0.0 from -0.0, and reprs None from NaN and 1 from "1".
    arrays = [frame.index.to_numpy(), frame.columns.to_numpy(), *(column.to_numpy() for _, column in frame.items())]
    cells = [repr(array.tolist()) if array.dtype == object else array.tobytes() for array in arrays]
    return frame, (cells, [array.flags.writeable for array in arrays], [str(w.message) for w in warned])


differences = []
for name, options in json.load(sys.stdin):
    readers._whole_frame, readers._columns_only = hooks
    before = _read_csv.served
    got, got_details = attempt(name, options)
    if _read_csv.served == before and got is not None:
        continue  # pandas' own parser read it
    readers._whole_frame = readers._columns_only = lambda *_: None
    want, want_details = attempt(name, options)
    try:
        assert got_details == want_details, f"{got_details} != {want_details}"
        if want is not None:
            pd.testing.assert_frame_equal(got, want, check_exact=True, check_index_type=True, check_column_type=True)
    except AssertionError as error:
        differences.append(f"{name} {options}: {str(error)[:600]}")
{"Served": _read_csv.served, "Differences": differences}
