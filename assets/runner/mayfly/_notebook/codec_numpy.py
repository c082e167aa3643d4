"""numpy's arrays, scalars and types. No pointer is ever read from bytes."""

import math
import sys
from typing import Any, NamedTuple

import numpy
from numpy.lib import format as npy

from mayfly._notebook import codec_objects  # noqa: F401  # Its fallback must be there already.
from mayfly._notebook.codec import (
    FALLBACKS,
    MAX_INLINE_BUFFER,
    Codec,
    Node,
    NotDataError,
    Reader,
    Writer,
    register,
    register_code,
    register_fields,
)

# A Python number holds one of these exactly, and is quicker to write than an array.
COMMON_SCALARS = {"float64": numpy.float64, "int64": numpy.int64, "bool": numpy.bool}

LONG_DOUBLES = "gG"  # These are the type codes of longdouble and clongdouble.

BIT_GENERATORS = ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")

# A generator's C code takes these positions in its state unchecked.
MAX_POSITION = 624
MAX_BUFFER_POSITION = 4

# A column of text with this many rows is written as its distinct texts, and a code for each row.
MIN_CODED_ROWS = 16 << 10
TEXT_COLUMN_TYPES = {str, float, type(None)}  # A missing text is NaN or None.


class ReadColumn(NamedTuple):
    """How a column of text was stored. If it is unchanged, it can be stored the same way."""

    node: Node
    parts: set[str]
    pointers: bytes
    entries: Any  # While these are held, the same pointers mean the same values.


def description(dtype: Any) -> Any:
    """Describes a dtype, unless it has pointers anywhere but in a plain array of objects."""
    if dtype.kind == "T" or (dtype.hasobject and dtype.kind != "O"):
        raise NotDataError(f"an array of {dtype} is not carried")
    return npy.dtype_to_descr(dtype)


def make_dtype(described: Any) -> Any:
    dtype = npy.descr_to_dtype(described)
    description(dtype)  # This refuses a forged one.
    return dtype


def find_read_column(writer: Writer, flat: Any) -> ReadColumn | None:
    """Finds a column that this step has read, and that has the very same objects."""
    candidates: list[ReadColumn] = writer.store.notes.get(("texts", len(flat)), [])
    pointers = flat.tobytes() if candidates else b""
    return next((column for column in candidates if column.pointers == pointers), None)


def write_objects(writer: Writer, flat: Any) -> Node:
    if len(flat) < MIN_CODED_ROWS:
        return writer.many(flat.tolist())
    unchanged = find_read_column(writer, flat)
    if unchanged is not None:
        writer.parts |= unchanged.parts
        return unchanged.node

    values = flat.tolist()
    if not set(map(type, values)) <= TEXT_COLUMN_TYPES or "pandas" not in sys.modules:
        return writer.many(values)
    codes, distinct = sys.modules["pandas"].factorize(flat)
    texts = distinct.tolist()
    # factorize takes -0.0 for 0.0, and compares texts only up to a NUL.
    if any(type(text) is not str or "\0" in text for text in texts):
        return writer.many(values)

    nan_code = len(texts)
    none_code = nan_code + 1
    missing = codes < 0
    codes[missing] = [none_code if gap is None else nan_code for gap in flat[missing].tolist()]
    alone = Writer(writer.store, {})
    node = {
        "entries": alone.finish([*texts, math.nan, None]),
        "codes": alone.buffer(codes.astype("<i4").tobytes()),
    }
    writer.parts |= alone.parts
    # A variable that shares something is written twice.
    column = ReadColumn(node, alone.parts, flat.tobytes(), flat)
    writer.store.notes.setdefault(("texts", len(flat)), []).append(column)
    return node


def read_objects(reader: Reader, node: Node) -> Any:
    if isinstance(node, list):
        return numpy.fromiter(reader.many(node), object, len(node))

    store = reader.store
    fetched_before = len(store.fetched)
    entries = store.load_document(node["entries"])
    if not set(map(type, entries)) <= TEXT_COLUMN_TYPES:
        raise NotDataError("a column of text holds something else")
    distinct = numpy.fromiter(entries, object, len(entries))
    codes = numpy.frombuffer(reader.buffer(node["codes"]), "<i4")
    flat = distinct.take(codes)
    column = ReadColumn(node, set(store.fetched[fetched_before:]), flat.tobytes(), distinct)
    store.notes.setdefault(("texts", len(flat)), []).append(column)
    return flat


def write_numbers(writer: Writer, flat: Any) -> Node:
    """Sends a large array to the host only once, however many objects hold it."""
    content = memoryview(numpy.ascontiguousarray(flat).view("u1"))
    if len(content) <= MAX_INLINE_BUFFER or flat.flags.owndata:
        return writer.buffer(content)
    place = "numbers", flat.__array_interface__["data"][0], len(content), flat.strides
    if place not in writer.store.notes:
        writer.store.notes[place] = writer.buffer(content), flat  # Holding it keeps its place.
    node, _ = writer.store.notes[place]
    writer.parts.add(node["part"])
    return node


def write_long_doubles(flat: Any) -> Node:
    """Writes them as text, since each kind of processor gives their bytes another meaning."""
    parts = flat.astype(flat.dtype.char).view(numpy.longdouble)
    return [numpy.format_float_scientific(part) for part in parts]


def read_long_doubles(texts: list[str], dtype: Any) -> Any:
    parts = numpy.fromiter(map(numpy.longdouble, texts), numpy.longdouble, len(texts))
    return parts.view(dtype.char).astype(dtype)


def write_array(writer: Writer, array: Any) -> list[Node]:
    order = "F" if array.flags.f_contiguous and not array.flags.c_contiguous else "C"
    flat = numpy.asarray(array).ravel(order)
    if array.dtype.kind == "O":
        data = write_objects(writer, flat)
    elif flat.nbytes == 0:
        data = writer.buffer(b"")
    elif array.dtype.char in LONG_DOUBLES:
        data = write_long_doubles(flat)
    else:
        data = write_numbers(writer, flat)
    return [writer.write(description(array.dtype)), list(array.shape), order, data]


def read_array(reader: Reader, described: Node, shape: list[int], order: str, data: Node) -> Any:
    dtype = make_dtype(reader.read(described))
    if dtype.kind == "O":
        return read_objects(reader, data).reshape(shape, order=order)
    if dtype.char in LONG_DOUBLES and isinstance(data, list):  # The first release wrote bytes.
        return read_long_doubles(data, dtype).reshape(shape, order=order)
    content = reader.buffer(data)
    if not content:
        return numpy.zeros(shape, dtype)
    return numpy.frombuffer(content, dtype).reshape(shape, order=order)


def write_subclass(writer: Writer, array: Any) -> list[Node]:
    """Keeps the attributes of an array of some other class, which numpy's own way would lose."""
    fields = [numpy.asarray(array), getattr(array, "__dict__", {})]
    return [writer.refer_to(type(array)), *writer.within(array, lambda: writer.many(fields))]


def read_subclass(reader: Reader, name: str, *nodes: Node) -> Any:
    plain, attributes = reader.many(list(nodes))
    array = plain.view(reader.definition(name))
    getattr(array, "__dict__", {}).update(attributes)
    return array


def find_subclass_codec(_: object, value: object) -> Codec | None:
    return SUBCLASS if isinstance(value, numpy.ndarray) else None


def scalar_fields(scalar: Any) -> list[Any]:
    return [scalar.dtype.name, scalar.item()]


def make_scalar(name: str, number: float) -> Any:
    return COMMON_SCALARS[name](number)


def make_bit_generator(state: dict[str, Any]) -> Any:
    is_sound = (
        state["bit_generator"] in BIT_GENERATORS
        and 0 <= state["state"].get("pos", 0) <= MAX_POSITION
        and 0 <= state.get("buffer_pos", 0) <= MAX_BUFFER_POSITION
    )
    if not is_sound:
        raise NotDataError("it is not one of numpy's generators")
    bits = getattr(numpy.random, state["bit_generator"])(0)
    bits.state = state
    return bits


def random_state_fields(generator: Any) -> list[Any]:
    """Gives nothing for the generator behind numpy.random's functions, which scipy holds."""
    return [] if generator is numpy.random.mtrand._rand else [generator.get_state(legacy=False)]


def make_random_state(state: dict[str, Any] | None = None) -> Any:
    if state is None:
        return numpy.random.mtrand._rand
    generator = numpy.random.RandomState(make_bit_generator(state))
    generator.set_state(state)
    return generator


def is_named(value: object, name: str) -> bool:
    """Tests a value's class without importing the submodule that it is in, as isinstance would."""
    return type(value).__name__ == name and type(value).__module__.startswith("numpy.")


SUBCLASS = register_code("numpy.subclass", None, write_subclass, read_subclass)
FALLBACKS.insert(-1, find_subclass_codec)  # The last one takes any object.
register("numpy.array", numpy.ndarray, write_array, read_array)
for scalar_type in COMMON_SCALARS.values():
    register_fields("numpy.number", scalar_type, scalar_fields, make_scalar)
register_fields("numpy.matrix", numpy.matrix, lambda v: [v.A], numpy.asmatrix, mutable=True)
register_fields(
    "numpy.scalar",
    lambda v: isinstance(v, numpy.generic),
    lambda v: [numpy.array(v)],
    lambda a: a[()],
)
register_fields(
    "numpy.dtype", lambda v: isinstance(v, numpy.dtype), lambda v: [description(v)], make_dtype
)
register_fields(
    "numpy.type",
    lambda v: isinstance(v, type) and v in numpy.sctypeDict.values(),
    lambda v: [numpy.dtype(v).name],
    lambda name: numpy.sctypeDict[name],
)
register_fields(
    "numpy.masked",
    lambda v: is_named(v, "MaskedArray"),
    lambda v: [v.data, v.mask, v.fill_value],
    lambda data, mask, fill: numpy.ma.MaskedArray(data, mask, fill_value=fill),
    mutable=True,
)
register_fields("numpy.poly1d", numpy.poly1d, lambda v: [v.coeffs], numpy.poly1d, mutable=True)
register_fields(
    "numpy.Generator",
    lambda v: is_named(v, "Generator"),
    lambda v: [v.bit_generator.state],
    lambda state: numpy.random.Generator(make_bit_generator(state)),
    mutable=True,
)
register_fields(
    "numpy.RandomState",
    lambda v: is_named(v, "RandomState"),
    random_state_fields,
    make_random_state,
    mutable=True,
)
