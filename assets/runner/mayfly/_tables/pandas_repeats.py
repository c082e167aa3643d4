"""Lets pandas do its work on a column of text once for each distinct string.

In a column from read_csv, equal cells are one and the same object. pandas still looks at the text
of every row, which is slow in wasm. Here the rows are first told apart by their addresses. pandas'
own function then gets one of each object, in the order of their first rows, so the answer is its
own. Any other array goes to that function unchanged.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy
import pandas
from pandas._libs import algos, hashtable
from pandas._libs.tslibs import parsing
from pandas.core import algorithms
from pandas.core.dtypes import missing
from pandas.core.ops import array_ops

FEWEST_ROWS = 20_000
PIECE_ROWS = 32 << 10  # What is made of so many stays in the processor's cache.
SAMPLED_ROWS = 4096
# With fewer rows for each object, finding the repeats would cost more than it saves.
FEWEST_REPEATS = 8
# Addresses are multiples of 8, which would leave most of a hash table's first choices unused.
ALIGNMENT_BITS = 3

COLLECTIONS = (list, tuple, set, numpy.ndarray, pandas.Index, pandas.Series)

Function = Callable[..., Any]


class Repeats(NamedTuple):
    objects: Any  # the distinct ones of an array
    codes: Any  # for each row, the position of its object


def addresses_of(values: Any) -> Any:
    """The bytes of an array of objects are their addresses, which in wasm have 32 bits."""
    return numpy.frombuffer(values.tobytes(), numpy.uint32) >> ALIGNMENT_BITS


def is_inert(value: object) -> bool:
    """Is true if no code of the user's can run when the value is hashed or compared."""
    return type(value) is str or type(value) is float or value is None


def is_worth_trying(values: Any) -> bool:
    if type(values) is not numpy.ndarray or values.dtype != object:
        return False
    if values.ndim != 1 or len(values) < FEWEST_ROWS:
        return False
    sample = addresses_of(values[:: len(values) // SAMPLED_ROWS])
    repeated = len(sample) - len(hashtable.UInt32HashTable(2 * len(sample)).unique(sample))
    # Among k objects, a sample of n rows has about n * n / (2k + n) repeats.
    most_objects = len(values) // FEWEST_REPEATS
    return repeated >= len(sample) ** 2 // (2 * most_objects + len(sample))


def find_repeats(values: Any) -> Repeats | None:
    if type(values) is pandas.Series:
        values = values._values
    if not is_worth_trying(values):
        return None
    table = hashtable.UInt32HashTable(SAMPLED_ROWS)
    codes = numpy.empty(len(values), numpy.intp)
    found = []
    for start in range(0, len(values), PIECE_ROWS):
        piece = values[start : start + PIECE_ROWS]
        known = len(table)
        piece_codes = table.get_labels(addresses_of(piece), hashtable.UInt32Vector(), known)
        codes[start : start + PIECE_ROWS] = piece_codes
        if len(table) == known:
            continue
        new_rows = numpy.flatnonzero(piece_codes >= known)
        row_of_each = numpy.empty(len(table) - known, numpy.intp)
        row_of_each[piece_codes[new_rows] - known] = new_rows
        found.append(piece[row_of_each])
        if len(table) * FEWEST_REPEATS > len(values) or not all(map(is_inert, found[-1])):
            return None
    return Repeats(numpy.concatenate(found), codes)


def factorize_array(original: Function, values: Any, *arguments: Any, **options: Any) -> Any:
    has_own_missing_values = arguments or options.keys() - {"use_na_sentinel", "size_hint"}
    repeats = None if has_own_missing_values else find_repeats(values)
    if repeats is None:
        return original(values, *arguments, **options)
    options["size_hint"] = None
    new_codes, uniques = original(repeats.objects, **options)
    if len(uniques) < len(repeats.objects):
        algos.take_1d_int64_int64(new_codes, repeats.codes, repeats.codes, fill_value=-1)
    return repeats.codes, uniques


def unique_with_mask(original: Function, values: Any, mask: Any = None) -> Any:
    repeats = find_repeats(values) if mask is None else None
    return original(values if repeats is None else repeats.objects, mask)


def value_counts_arraylike(original: Function, values: Any, dropna: bool, mask: Any = None) -> Any:
    repeats = find_repeats(values) if mask is None else None
    if repeats is None:
        return original(values, dropna, mask)
    keys, counts, masked = original(repeats.objects, dropna)
    # The keys are in the order of the objects, but pandas may have merged or dropped some.
    position_of = {id(key): position for position, key in enumerate(repeats.objects)}
    positions = [position_of.get(id(key)) for key in keys]
    if None in positions or (counts != 1).any():
        return original(values, dropna)
    return keys, numpy.bincount(repeats.codes)[positions], masked


def comp_method_object_array(original: Function, comparison: Any, values: Any, other: Any) -> Any:
    is_simple = comparison in (operator.eq, operator.ne) and type(other) is str
    repeats = find_repeats(values) if is_simple else None
    if repeats is None:
        return original(comparison, values, other)
    return original(comparison, repeats.objects, other)[repeats.codes]


def is_short_and_inert(collection: Any) -> bool:
    if type(collection) not in COLLECTIONS or getattr(collection, "ndim", 1) != 1:
        return False
    return len(collection) < FEWEST_ROWS and all(map(is_inert, collection))


def isin(original: Function, comps: Any, values: Any) -> Any:
    """Says which of comps, the column, are among the values. The names are pandas'."""
    repeats = find_repeats(comps) if is_short_and_inert(values) else None
    if repeats is None:
        return original(comps, values)
    return original(repeats.objects, values)[repeats.codes]


def is_missing(original: Function, values: Any, inf_as_na: bool) -> Any:
    if values.ndim == 2 and len(values) > 0 and values.shape[1] >= FEWEST_ROWS:  # a frame's block
        return numpy.array([is_missing(original, column, inf_as_na) for column in values])
    repeats = find_repeats(values)
    if repeats is None:
        return original(values, inf_as_na)
    return original(repeats.objects, inf_as_na)[repeats.codes]


def map_array(original: Function, values: Any, mapper: Any, *arguments: Any, **options: Any) -> Any:
    """Also serves to_datetime, which parses each distinct text and maps the rows to the results."""
    is_lookup = type(mapper) is dict or type(mapper) is pandas.Series
    repeats = find_repeats(values) if is_lookup else None
    if repeats is None:
        return original(values, mapper, *arguments, **options)
    return original(repeats.objects, mapper, *arguments, **options)[repeats.codes]


def concat_date_cols(original: Function, columns: tuple[Any, ...]) -> Any:
    repeats = find_repeats(columns[0]) if len(columns) == 1 else None
    if repeats is None:
        return original(columns)
    return original((repeats.objects,))[repeats.codes]


def wrap(module: Any, name: str, wrapper: Function) -> None:
    original = getattr(module, name)
    setattr(module, name, functools.wraps(original)(functools.partial(wrapper, original)))


def install() -> None:
    wrap(algorithms, "factorize_array", factorize_array)
    wrap(algorithms, "unique_with_mask", unique_with_mask)
    wrap(algorithms, "value_counts_arraylike", value_counts_arraylike)
    wrap(array_ops, "comp_method_OBJECT_ARRAY", comp_method_object_array)
    wrap(algorithms, "isin", isin)
    wrap(missing, "_isna_string_dtype", is_missing)
    wrap(algorithms, "map_array", map_array)
    wrap(parsing, "concat_date_cols", concat_date_cols)
