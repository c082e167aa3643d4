"""pandas' values, rebuilt through its public constructors, which check what they are given."""

from typing import Any

import pandas
from pandas.tseries.frequencies import to_offset

from mayfly._notebook import codec_frames, codec_numpy  # noqa: F401  # This registers them too.
from mayfly._notebook.codec import NotDataError, register_fields

arrays = pandas.arrays
MASKED_ARRAYS = {"b": arrays.BooleanArray, "f": arrays.FloatingArray}  # The rest are of integers.
GROUPBY_OPTIONS = ("level", "as_index", "sort", "group_keys", "observed", "dropna")


def values_of(holder: Any) -> Any:
    """Returns the array of a series or an index: numpy's, if that is all there is to it."""
    if pandas.api.types.is_extension_array_dtype(holder.dtype):
        return holder.array
    return holder.to_numpy()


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


def groupby_options(grouped: Any) -> dict[str, Any]:
    return {name: getattr(grouped, name) for name in GROUPBY_OPTIONS}


def grouped_frame_fields(grouped: Any) -> list[Any]:
    return [grouped.obj, grouped.keys, grouped._selection, groupby_options(grouped)]


def grouped_series_fields(grouped: Any) -> list[Any]:
    """Gives the keys by their values, since they may name columns of a frame that is not here."""
    keys = [
        pandas.Series(grouping.grouping_vector, grouped.obj.index, name=grouping.name)
        for grouping in grouped._grouper.groupings
    ]
    options = groupby_options(grouped) | {"level": None, "as_index": True}
    return [grouped.obj, keys, None, options]


def make_grouped(frame: Any, keys: Any, selection: Any, options: dict[str, Any]) -> Any:
    grouped = frame.groupby(keys, **options)
    return grouped if selection is None else grouped[selection]


def is_named_offset(value: object) -> bool:
    """Is false of the offsets that have a calendar, which are left to codec_objects."""
    return isinstance(value, pandas.offsets.BaseOffset) and "Custom" not in type(value).__name__


def offset_fields(offset: Any) -> list[Any]:
    if type(offset) is pandas.DateOffset:
        return [{"n": offset.n, "normalize": offset.normalize, **offset.kwds}]
    if to_offset(offset.freqstr) != offset:
        raise NotDataError("it is an offset that its name does not describe")
    return [offset.freqstr]


def make_offset(described: str | dict[str, Any]) -> Any:
    return pandas.DateOffset(**described) if isinstance(described, dict) else to_offset(described)


def make_masked(data: Any, mask: Any) -> Any:
    return MASKED_ARRAYS.get(data.dtype.kind, arrays.IntegerArray)(data, mask)


def is_string_array(value: Any) -> bool:
    has_strings = isinstance(getattr(value, "dtype", None), pandas.StringDtype)
    return has_strings and isinstance(value, pandas.api.extensions.ExtensionArray)


def in_utc(times: Any) -> Any:
    return times if times.tz is None else times.tz_convert(None)


def in_zone(times: Any, zone: Any) -> Any:
    return times if zone is None else times.tz_localize("UTC").tz_convert(zone)


def add(name: str, kinds: Any, fields: Any, make: Any, *, mutable: bool = False) -> None:
    """Registers an exact type, a test, or a tuple of types with their subclasses."""
    test = (lambda v: isinstance(v, kinds)) if isinstance(kinds, tuple) else kinds
    register_fields("pandas." + name, test, fields, make, mutable=mutable)


add(
    "Series",
    pandas.Series,
    lambda v: [values_of(v), v.index, v.name, v.attrs],
    make_series,
    mutable=True,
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
    mutable=True,
)
add(
    "masked",
    (arrays.IntegerArray, *MASKED_ARRAYS.values()),
    lambda v: [v._data, v._mask],
    make_masked,
    mutable=True,
)
add(
    "strings",
    is_string_array,
    lambda v: [v.to_numpy(object, na_value=None), v.dtype],
    pandas.array,
    mutable=True,
)
add(
    "times",
    arrays.DatetimeArray,
    lambda v: [in_utc(v).to_numpy(), v.tz],
    lambda t, zone: in_zone(pandas.array(t), zone),
    mutable=True,
)
add("spans", arrays.TimedeltaArray, lambda v: [v.to_numpy()], pandas.array, mutable=True)
add("periods", arrays.PeriodArray, lambda v: [v.asi8, v.dtype], arrays.PeriodArray, mutable=True)
add(
    "intervals",
    arrays.IntervalArray,
    lambda v: [v.left, v.right, v.closed],
    arrays.IntervalArray.from_arrays,
    mutable=True,
)
add(
    "sparse",
    arrays.SparseArray,
    lambda v: [v.to_dense(), v.fill_value],
    lambda d, fill: arrays.SparseArray(d, fill_value=fill),
    mutable=True,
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
    is_named_offset,
    offset_fields,
    make_offset,
)
add("NA", type(pandas.NA), lambda v: [], lambda: pandas.NA)
add("NaT", type(pandas.NaT), lambda v: [], lambda: pandas.NaT)
add("grouped", pandas.api.typing.DataFrameGroupBy, grouped_frame_fields, make_grouped, mutable=True)
add(
    "grouped_series",
    pandas.api.typing.SeriesGroupBy,
    grouped_series_fields,
    make_grouped,
    mutable=True,
)
