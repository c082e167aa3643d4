"""pandas' values, rebuilt through its public constructors, which check what they are given."""

from typing import Any

import pandas
from pandas.tseries.frequencies import to_offset

from mayfly._notebook import codec_numpy as _codec_numpy  # noqa: F401  # pandas' values hold numpy's
from mayfly._notebook.codec import NotDataError, simple

arrays = pandas.arrays
MASKED = {"b": arrays.BooleanArray, "f": arrays.FloatingArray}


def values_of(holder: Any) -> Any:
    """Returns a numpy array if that is all there is to it."""
    return (
        holder.array
        if pandas.api.types.is_extension_array_dtype(holder.dtype)
        else holder.to_numpy()
    )


def make_index(values: Any, name: Any, frequency: Any) -> Any:
    index = pandas.Index(values, dtype=values.dtype, name=name, tupleize_cols=False)
    return index if frequency is None else type(index)(index, freq=frequency)


def index_fields(index: Any) -> list[Any]:
    timed = isinstance(index, (pandas.DatetimeIndex, pandas.TimedeltaIndex))
    return [values_of(index), index.name, index.freq if timed else None]


def make_series(values: Any, index: Any, name: Any, attrs: dict[Any, Any]) -> Any:
    series = pandas.Series(values, index, values.dtype, name, copy=False)
    series.attrs = attrs
    return series


def make_frame(names: Any, index: Any, attrs: dict[Any, Any], *columns: Any) -> Any:
    rows = pandas.RangeIndex(len(index))
    series = {i: pandas.Series(c, rows, c.dtype, copy=False) for i, c in enumerate(columns)}
    frame = pandas.DataFrame(series, rows, copy=len(columns) > 50)  # which it would call fragmented
    frame.columns, frame.index, frame.attrs = names, index, attrs
    return frame


def grouped_fields(grouped: Any) -> list[Any]:
    options = ("level", "as_index", "sort", "group_keys", "observed", "dropna")
    return [
        grouped.obj,
        grouped.keys,
        grouped._selection,
        {o: getattr(grouped, o) for o in options},
    ]


def make_grouped(frame: Any, keys: Any, selection: Any, options: dict[str, Any]) -> Any:
    grouped = frame.groupby(keys, **options)
    return grouped if selection is None else grouped[selection]


def offset_fields(offset: Any) -> list[Any]:
    if type(offset) is pandas.DateOffset:
        return [{"n": offset.n, "normalize": offset.normalize, **offset.kwds}]
    if to_offset(offset.freqstr) != offset:
        raise NotDataError("an offset with a calendar of its own is not carried")
    return [offset.freqstr]


def in_utc(times: Any) -> Any:
    return times if times.tz is None else times.tz_convert(None)


def in_zone(times: Any, zone: Any) -> Any:
    return times if zone is None else times.tz_localize("UTC").tz_convert(zone)


def add(name: str, kinds: Any, fields: Any, make: Any, fixed: bool = True) -> None:
    """Takes a type, or a tuple of types with their subclasses."""
    test = (lambda v: isinstance(v, kinds)) if isinstance(kinds, tuple) else kinds
    simple("pandas." + name, test, fields, make, fixed)


add(
    "DataFrame",
    pandas.DataFrame,
    lambda v: [v.columns, v.index, v.attrs, *(values_of(c) for _, c in v.items())],
    make_frame,
    fixed=False,
)
add(
    "Series",
    pandas.Series,
    lambda v: [values_of(v), v.index, v.name, v.attrs],
    make_series,
    fixed=False,
)
add(
    "RangeIndex",
    pandas.RangeIndex,
    lambda v: [range(v.start, v.stop, v.step), v.name],
    pandas.RangeIndex.from_range,
)
add(
    "MultiIndex",
    pandas.MultiIndex,
    lambda v: [list(v.levels), list(v.codes), list(v.names)],
    lambda levels, codes, names: pandas.MultiIndex(levels, codes, names=names),
)
add("Index", (pandas.Index,), index_fields, make_index)
add(
    "Categorical",
    pandas.Categorical,
    lambda v: [v.codes, v.dtype],
    lambda codes, dtype: pandas.Categorical.from_codes(codes, dtype=dtype),
    fixed=False,
)
add(
    "masked",
    (arrays.IntegerArray, *MASKED.values()),
    lambda v: [v._data, v._mask],
    lambda data, mask: MASKED.get(data.dtype.kind, arrays.IntegerArray)(data, mask),
    fixed=False,
)
add(
    "strings",
    lambda v: (
        isinstance(getattr(v, "dtype", None), pandas.StringDtype)
        and isinstance(v, pandas.api.extensions.ExtensionArray)
    ),
    lambda v: [v.to_numpy(object, na_value=None), v.dtype],
    pandas.array,
    fixed=False,
)
add(
    "times",
    arrays.DatetimeArray,
    lambda v: [in_utc(v).to_numpy(), v.tz],
    lambda t, zone: in_zone(pandas.array(t), zone),
    fixed=False,
)
add("spans", arrays.TimedeltaArray, lambda v: [v.to_numpy()], pandas.array, fixed=False)
add("periods", arrays.PeriodArray, lambda v: [v.asi8, v.dtype], arrays.PeriodArray, fixed=False)
add(
    "intervals",
    arrays.IntervalArray,
    lambda v: [v.left, v.right, v.closed],
    arrays.IntervalArray.from_arrays,
    fixed=False,
)
add(
    "sparse",
    arrays.SparseArray,
    lambda v: [v.to_dense(), v.fill_value],
    lambda d, fill: arrays.SparseArray(d, fill_value=fill),
    fixed=False,
)
add(
    "CategoricalDtype",
    pandas.CategoricalDtype,
    lambda v: [v.categories, v.ordered],
    pandas.CategoricalDtype,
)
add("DatetimeTZDtype", pandas.DatetimeTZDtype, lambda v: [v.unit, v.tz], pandas.DatetimeTZDtype)
add(
    "dtype",
    (pandas.api.extensions.ExtensionDtype,),
    lambda v: [str(v)],
    lambda name: pandas.api.types.pandas_dtype(str(name)),
)
add(
    "Timestamp",
    pandas.Timestamp,
    lambda v: [in_utc(v).to_datetime64(), v.tz],
    lambda t, zone: in_zone(pandas.Timestamp(t), zone),
)
add("Timedelta", pandas.Timedelta, lambda v: [v.to_timedelta64()], pandas.Timedelta)
add(
    "Period",
    pandas.Period,
    lambda v: [v.ordinal, v.freq],
    lambda n, freq: pandas.Period(ordinal=n, freq=freq),
)
add("Interval", pandas.Interval, lambda v: [v.left, v.right, v.closed], pandas.Interval)
add(
    "offset",
    (pandas.offsets.BaseOffset,),
    offset_fields,
    lambda o: pandas.DateOffset(**o) if isinstance(o, dict) else to_offset(o),
)
add("NA", type(pandas.NA), lambda v: [], lambda: pandas.NA)
add("NaT", type(pandas.NaT), lambda v: [], lambda: pandas.NaT)
add("grouped", pandas.api.typing.DataFrameGroupBy, grouped_fields, make_grouped, fixed=False)
add(
    "grouped_series",
    pandas.api.typing.SeriesGroupBy,
    lambda v: [
        v.obj,
        [pandas.Series(g.grouping_vector, v.obj.index, name=g.name) for g in v._grouper.groupings],
        None,
        grouped_fields(v)[3] | {"level": None, "as_index": True},
    ],
    make_grouped,
    fixed=False,
)
