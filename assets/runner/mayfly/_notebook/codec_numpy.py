"""numpy's arrays, scalars and types. No pointer is ever read from bytes."""

import math
import sys
from typing import Any

import numpy
from numpy.lib import format as npy

from mayfly._notebook.codec import INLINE, Node, NotDataError, Reader, Writer, register, simple

GENERATORS = ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")


def description(dtype: Any) -> Any:
    if dtype.kind == "T" or (dtype.hasobject and dtype.kind != "O"):
        raise NotDataError(f"an array of {dtype} is not carried")
    return npy.dtype_to_descr(dtype)


def plain_dtype(described: Any) -> Any:
    dtype = npy.descr_to_dtype(described)
    description(dtype)
    return dtype


def write_objects(w: Writer, flat: Any) -> Node:
    """Writes a long column of text as codes, and one that is as it was read not at all."""
    if len(flat) < INLINE:
        return w.many(flat.tolist())
    if known := w.store.known.get(pointers(flat)):
        w.parts |= known[1]
        return known[0]
    entries: list[Any] = flat.tolist()
    if not set(map(type, entries)) <= {str, float, type(None)} or "pandas" not in sys.modules:
        return w.many(entries)
    codes, distinct = sys.modules["pandas"].factorize(flat)
    entries, gaps = distinct.tolist(), flat[codes < 0].tolist()
    if any(type(entry) is not str or "\0" in entry for entry in entries):  # it takes 0.0 for -0.0
        return w.many(flat.tolist())
    codes[codes < 0] = [len(entries) + (gap is None) for gap in gaps]
    text = w.finish([*entries, math.nan, None])
    return {"entries": text, "codes": w.buffer(codes.astype("<i4").tobytes())}


def pointers(flat: Any) -> bytes:
    return bytes(flat.tobytes())


def read_objects(r: Reader, node: Node) -> Any:
    if isinstance(node, list):
        return numpy.fromiter(r.many(node), object, len(node))
    before = len(r.store.fetched)
    entries = r.start(node["entries"])
    if not set(map(type, entries)) <= {str, float, type(None)}:
        raise NotDataError("a column of text holds something else")
    distinct = numpy.fromiter(entries, object, len(entries))
    flat = distinct.take(numpy.frombuffer(r.buffer(node["codes"]), "<i4"))
    # Its entries are held, so the same pointers are the same values.
    r.store.known[pointers(flat)] = node, {*r.store.fetched[before:]}, distinct
    return flat


def write_array(w: Writer, value: Any) -> list[Node]:
    order = "F" if value.flags.f_contiguous and not value.flags.c_contiguous else "C"
    flat = numpy.asarray(value).ravel(order)
    if value.dtype.kind == "O":
        data = write_objects(w, flat)
    else:
        data = w.buffer(
            memoryview(numpy.ascontiguousarray(flat).view("u1")) if flat.nbytes else b""
        )
    return [w.write(description(value.dtype)), list(value.shape), order, data]


def read_array(r: Reader, described: Node, shape: list[int], order: str, data: Node) -> Any:
    dtype = plain_dtype(r.read(described))
    if dtype.kind == "O":
        return read_objects(r, data).reshape(shape, order=order)
    if not (content := r.buffer(data)):
        return numpy.zeros(shape, dtype)
    return numpy.frombuffer(content, dtype).reshape(shape, order=order)


def generator(state: dict[str, Any]) -> Any:
    if state["bit_generator"] not in GENERATORS or not 0 <= state["state"].get("pos", 0) <= 624:
        raise NotDataError("it is not one of numpy's generators")
    if not 0 <= state.get("buffer_pos", 0) <= 4:
        raise NotDataError("it is not one of numpy's generators")
    bits = getattr(numpy.random, state["bit_generator"])(0)
    bits.state = state
    return bits


def legacy_generator(state: dict[str, Any]) -> Any:
    made = numpy.random.RandomState(generator(state))
    made.set_state(state)
    return made


def is_named(value: object, name: str) -> bool:
    """Does not import numpy.random, as isinstance would."""
    return type(value).__name__ == name and type(value).__module__.startswith("numpy.")


register("numpy.array", numpy.ndarray, write_array, read_array)
simple("numpy.matrix", numpy.matrix, lambda v: [v.A], numpy.asmatrix, fixed=False)
simple(
    "numpy.scalar",
    lambda v: isinstance(v, numpy.generic),
    lambda v: [numpy.array(v)],
    lambda a: a[()],
)
simple("numpy.dtype", lambda v: isinstance(v, numpy.dtype), lambda v: [description(v)], plain_dtype)
simple(
    "numpy.type",
    lambda v: isinstance(v, type) and v in numpy.sctypeDict.values(),
    lambda v: [numpy.dtype(v).name],
    lambda name: numpy.sctypeDict[name],
)
simple(
    "numpy.masked",
    lambda v: is_named(v, "MaskedArray"),
    lambda v: [v.data, v.mask, v.fill_value],
    lambda data, mask, fill: numpy.ma.MaskedArray(data, mask, fill_value=fill),
    fixed=False,
)
simple("numpy.poly1d", numpy.poly1d, lambda v: [v.coeffs], numpy.poly1d, fixed=False)
simple(
    "numpy.Generator",
    lambda v: is_named(v, "Generator"),
    lambda v: [v.bit_generator.state],
    lambda state: numpy.random.Generator(generator(state)),
    fixed=False,
)
simple(
    "numpy.RandomState",
    lambda v: is_named(v, "RandomState"),
    lambda v: [v.get_state(legacy=False)],
    legacy_generator,
    fixed=False,
)
