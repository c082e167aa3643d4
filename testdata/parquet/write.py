"""Writes Parquet files with pyarrow, and keeps the frame that pandas.read_parquet gives for each."""

import datetime
import decimal
import pickle

import numpy
import pandas
import pyarrow
import pyarrow.parquet

served = {}  # the file's content, the options and the frame, by a name
declined = {}  # those that wasm must leave to pyarrow


def add(name, data, read=None, cases=served, **options):
    if isinstance(data, pandas.DataFrame):
        data.to_parquet("/tmp/a.parquet", **options)
    else:
        pyarrow.parquet.write_table(pyarrow.table(data), "/tmp/a.parquet", **options)
    read = read or {}
    frame = pandas.read_parquet("/tmp/a.parquet", **read) if cases is served else None
    with open("/tmp/a.parquet", "rb") as file:
        cases[name] = (file.read(), read, frame)


def gaps(values, kind):
    """Returns two columns, of which one has a missing value."""
    return {
        f"{kind}": pyarrow.array(values, kind),
        f"{kind} with a gap": pyarrow.array([None, *values[1:]], kind),
    }


noon = datetime.datetime(2024, 2, 29, 12, 30)
moments = [noon, datetime.datetime(1969, 12, 31, 23, 59, 59), datetime.datetime(2024, 7, 1)]
amounts = [decimal.Decimal(text) for text in ("1.50", "-0.05", "0")]
arrow = {"null": pyarrow.nulls(3)}
for bits in (8, 16, 32, 64):
    arrow |= gaps([0, -(2 ** (bits - 1)), 2 ** (bits - 1) - 1], f"int{bits}")
    arrow |= gaps([0, 1, 2**bits - 1], f"uint{bits}")
for kind in ("float16", "float32", "float64"):
    arrow |= gaps(list(numpy.array([0.1, "nan", "-inf"], kind)), kind)
for kind in ("string", "large_string", "string_view"):
    arrow |= gaps(["", "é\0日本", "NaN"], kind)
for kind in ("binary", "large_binary", pyarrow.binary(2)):
    arrow |= gaps([b"ab", b"\xff\0", b"ab"], kind)
for kind in (pyarrow.decimal128(5, 2), pyarrow.decimal128(18, 9), pyarrow.decimal256(60, 30)):
    arrow |= gaps(amounts, kind)
for kind in ("date32", "date64"):
    arrow |= gaps([datetime.date.min, datetime.date.max, noon.date()], kind)
for kind in ("time32[s]", "time32[ms]", "time64[us]", "time64[ns]"):
    arrow |= gaps([moment.time() for moment in moments], kind)
for unit in ("s", "ms", "us", "ns"):
    arrow |= gaps([1, -1, 10**9], pyarrow.duration(unit))
    for zone in (None, "UTC", "Europe/Berlin", "-03:30"):
        arrow |= gaps(moments, pyarrow.timestamp(unit, zone))
arrow |= gaps([True, False, True], "bool")
arrow["dictionary"] = pyarrow.array(["b", None, "a"]).dictionary_encode()
arrow["dictionary of numbers"] = pyarrow.array([2, 1, 2]).dictionary_encode()

add("Arrow's types", arrow)
add("no Arrow schema", arrow, store_schema=False)
add("INT96", arrow, use_deprecated_int96_timestamps=True)
add("decimals as integers", arrow, store_decimal_as_integer=True)
add("second version", arrow, data_page_version="2.0", use_dictionary=False, compression="zstd")
add("a row group for each row", arrow, row_group_size=1)
add("no rows", pyarrow.table(arrow).slice(0, 0).drop_columns("dictionary"))

frame = pandas.DataFrame(
    {
        "n": [3, 1, 2],
        "x": [0.5, None, 2],
        "word": ["a", None, "c"],
        "when": moments,
        "zoned": pandas.DatetimeIndex(moments, tz="America/New_York"),
        "took": pandas.to_timedelta([1, None, 3], "h"),
        "kind": pandas.Categorical(["b", None, "b"], ["z", "b", "unused"]),
        "size": pandas.Categorical(["S", "L", "M"], ["S", "M", "L"], ordered=True),
        "grade": pandas.Categorical([3, 1, 3]),
        "Int64": pandas.array([2**53 + 1, None, 3], "Int64"),
        "UInt8": pandas.array([255, 0, 3], "UInt8"),
        "Float32": pandas.array([0.1, None, 3], "Float32"),
        "boolean": pandas.array([True, None, False], "boolean"),
        "string": pandas.array(["a", None, ""], "string"),
        "empty": None,
    }
)
add("a frame", frame)
add("no index", frame, index=False)
add("the range as a column", frame, index=True)
add("every other row", frame[::2].rename_axis("row"))
add("sorted", frame.sort_values("n"))
add("first version", frame, version="1.0")
add("row groups", frame, row_group_size=2)
add("an empty frame", frame[["n", "word", "zoned", "Int64"]][:0])
for name in frame:
    add(f"indexed by {name}", frame.set_index(name))
add("an index that is also a column", frame.set_index("n", drop=False))
add("several levels", frame.set_index(["kind", "zoned", "n"]))
add("some columns", frame, {"columns": ["word", "n"], "engine": "pyarrow", "filters": None})
add("some columns and the index", frame.set_index(["n", "when"]), {"columns": ["x", "n"]})
add("numbers for labels", pandas.DataFrame(numpy.eye(2)))
add("named labels", frame.pivot_table("x", "n", "word"))
add("levels of labels", frame.groupby("word").agg({"n": ["min", "max"]}))
add("beside a list", {"list": [[1], [2]], "n": [1, 2]}, {"columns": ["n"]})
labelled = frame.copy()
labelled.attrs = {"source": "made up"}
add("attrs", labelled)

random = numpy.random.default_rng(1)
rows = 30_000
long = pandas.DataFrame(
    {
        "n": random.integers(-(2**62), 2**62, rows),
        "x": numpy.where(random.random(rows) < 0.1, numpy.nan, random.random(rows)),
        "word": [f"word {n}" for n in random.integers(0, rows, rows)],
        "kind": pandas.Categorical(random.integers(0, 3000, rows).astype(str)),
        "flag": random.random(rows) < 0.01,
    }
)
small = {"row_group_size": 12_000, "data_page_size": 4000, "dictionary_pagesize_limit": 9000}
add("pages and full dictionaries", long, **small)
encodings = {"n": "DELTA_BINARY_PACKED", "x": "BYTE_STREAM_SPLIT", "word": "DELTA_BYTE_ARRAY"}
add("encodings", long, use_dictionary=False, column_encoding=encodings | {"flag": "RLE"}, **small)

add("a list", {"list": [[1], [2]]}, cases=declined)
add("periods", pandas.DataFrame({"p": pandas.period_range("2024", periods=2)}), cases=declined)
add("Arrow's arrays", frame[["n"]].astype("int64[pyarrow]"), cases=declined)
add("dates for labels", frame.pivot_table("x", "n", "when"), cases=declined)
add("no categories", frame[["kind"]][:0], cases=declined)
add("filters", frame, {"filters": [("n", ">", 1)]}, cases=declined)
add("another backend", frame, {"dtype_backend": "numpy_nullable"}, cases=declined)
add("an absent column", frame, {"columns": ["absent"]}, cases=declined)
far = {"when": [datetime.datetime.max]}
add("INT96 out of range", far, cases=declined, use_deprecated_int96_timestamps=True)

with open("cases.pickle", "wb") as file:
    pickle.dump((served, declined), file)
