"""Holds pandas.read_parquet in wasm against the frames that write.py has kept."""

import io
import pickle

import pandas

with open("cases.pickle", "rb") as file:
    served, declined = pickle.load(file)


def objects_of(frame):
    """Tells None from NaN and 1.50 from 1.5, and one class of zone from another."""
    objects = frame.select_dtypes(object).map(repr).to_numpy().tolist()
    return objects, [repr(getattr(dtype, "tz", None)) for dtype in frame.dtypes]


def difference(content, options, want):
    try:
        got = pandas.read_parquet(io.BytesIO(content), **options)
        pandas.testing.assert_frame_equal(
            got, want, check_exact=True, check_index_type=True, check_column_type=True
        )
        assert objects_of(got) == objects_of(want)
        assert got.attrs == want.attrs
        got.iloc[:1] = got.iloc[-1:]  # Its arrays must not be read-only.
    except (AssertionError, ImportError, ValueError) as error:
        return repr(error)[:400]
    return None


def is_declined(content, options):
    try:
        pandas.read_parquet(io.BytesIO(content), **options)
    except ImportError:
        return True
    return False


for name, case in served.items():
    if problem := difference(*case):
        print(f"{name}: {problem}")
for name, (content, options, _) in declined.items():
    if not is_declined(content, options):
        print(f"{name}: it was not left to pyarrow")
print(len(served), "served,", len(declined), "declined")
