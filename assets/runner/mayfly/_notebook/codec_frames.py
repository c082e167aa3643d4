"""pandas' frames. A large one is read from the host column by column, as the code needs it.

So a step that wants a frame's shape, or one of its columns, pays nothing for the rest. That takes
pandas' internals, which is safe because every engine has the same version.
"""

import os
import threading
import weakref
from typing import Any

import numpy
import pandas
from pandas._libs.internals import BlockPlacement
from pandas.core.internals import blocks, managers

from mayfly._notebook.codec import Node, NotDataError, Reader, Store, Writer, register

# A frame with fewer rows is read at once.
MIN_LARGE_ROWS = 16 << 10

# A frame with more columns is copied into a few blocks, or pandas would warn that it is fragmented.
MAX_SEPARATE_COLUMNS = 50

ARRAY_TYPES = (numpy.ndarray, pandas.api.extensions.ExtensionArray)

# A manager can answer for these without reading all of its columns.
SHALLOW_ATTRIBUTES = {"__class__", "axes", "get_dtypes", "iget", "items", "ndim", "shape", "stored"}

reading = threading.RLock()


def check_column(values: Any, rows: int) -> None:
    if not isinstance(values, ARRAY_TYPES) or values.shape != (rows,):
        raise NotDataError("a column does not fit its frame")


def refuse_definition(name: str) -> None:
    raise NotDataError(f"a column cannot hold {name}")


class StoredColumn:
    """One column of a large frame. Its node is a dict if it is a document of its own."""

    def __init__(self, reader: Reader, node: Node, position: int, rows: int) -> None:
        self.store: Store = reader.store
        self.node = node
        self.position = position
        self.rows = rows
        self.block: Any = None
        if not isinstance(node, dict):
            self.block = self.make_block(reader.read(node))

    def make_block(self, values: Any) -> Any:
        check_column(values, self.rows)
        shaped = blocks.ensure_block_shape(blocks.maybe_coerce_values(values), 2)
        return blocks.new_block_2d(shaped, BlockPlacement(self.position))

    def read(self) -> Any:
        with reading:
            if self.block is None:
                (node,) = self.store.load_document(self.node["document"])
                self.block = self.make_block(Reader(self.store, refuse_definition).read(node))
        return self.block

    def dtype(self) -> Any:
        if self.block is None and self.node["dtype"]:
            return numpy.dtype(self.node["dtype"])
        return self.read().dtype


class StoredManager(managers.BlockManager):  # type: ignore[misc]  # pandas has no types here
    """Holds a frame's columns, and turns into pandas' own manager when they are all needed."""

    stored: list[StoredColumn]

    def __getattribute__(self, name: str) -> Any:
        if name not in SHALLOW_ATTRIBUTES:
            read_all(self)
        return object.__getattribute__(self, name)

    def get_dtypes(self) -> Any:
        return numpy.array([column.dtype() for column in self.stored], dtype=object)

    def iget(self, i: int, track_ref: bool = True) -> Any:
        block = self.stored[i].read()
        values = block.iget(0)
        place = BlockPlacement(slice(0, len(values)))
        column = type(block)(values, place, ndim=1, refs=block.refs if track_ref else None)
        return managers.SingleBlockManager(column, self.axes[1])


unread: weakref.WeakValueDictionary[int, StoredManager] = weakref.WeakValueDictionary()


def read_all(manager: Any) -> None:
    with reading:
        if type(manager) is not StoredManager:
            return
        # The code may have a view of a column that has been read, so that one must stay as it is.
        in_use = tuple(column.block for column in manager.stored if column.block is not None)
        new = [column for column in manager.stored if column.block is None]
        rest = tuple(column.read() for column in new)
        if len(manager.stored) > MAX_SEPARATE_COLUMNS:
            rest = managers._consolidate(rest)
        manager.blocks = in_use + rest
        manager.__class__ = managers.BlockManager
        manager.stored = []


def read_all_frames() -> None:
    """Must come before a fork, whose child cannot ask the host."""
    for manager in list(unread.values()):
        read_all(manager)


def column_of(frame: Any, position: int) -> Any:
    """Returns numpy's array, if that is all there is to the column."""
    values = frame._mgr.iget(position, track_ref=False)._block.values
    return numpy.asarray(values) if isinstance(values.dtype, numpy.dtype) else values


def write_column(writer: Writer, values: Any) -> Node:
    """Writes a column as a document of its own, unless it holds what other values may share."""
    alone = Writer(writer.store, {})
    try:
        node = alone.write(values)
    except NotDataError:
        return writer.write(values)
    if not all(isinstance(alone.seen[shared][1], ARRAY_TYPES) for shared in alone.shared):
        return writer.write(values)
    return {
        "document": alone.finish([node]),
        "dtype": values.dtype.str if isinstance(values, numpy.ndarray) else None,
        "parts": sorted(alone.parts),
        "needs": sorted(alone.needs),
    }


def write_large_columns(writer: Writer, frame: Any) -> list[Node]:
    manager = frame._mgr
    nodes = []
    for position in range(len(frame.columns)):
        if type(manager) is StoredManager and manager.stored[position].block is None:
            node = manager.stored[position].node
        else:
            node = write_column(writer, column_of(frame, position))
        if isinstance(node, dict):
            writer.parts.update(node["parts"])
            writer.needs.update(node["needs"])
        nodes.append(node)
    return nodes


def write_frame(writer: Writer, frame: Any) -> list[Node]:
    head = [writer.write(field) for field in (frame.columns, frame.index, frame.attrs)]
    if len(frame) >= MIN_LARGE_ROWS:
        return head + write_large_columns(writer, frame)
    return head + [writer.write(column_of(frame, i)) for i in range(len(frame.columns))]


def read_frame(reader: Reader, *nodes: Node) -> Any:
    names, index, attrs = [reader.read(node) for node in nodes[:3]]
    columns = nodes[3:]
    has_axes = isinstance(names, pandas.Index) and isinstance(index, pandas.Index)
    if not has_axes or len(names) != len(columns):
        raise NotDataError("a frame does not fit its names")

    if len(index) >= MIN_LARGE_ROWS:
        manager = StoredManager((), [names, index], verify_integrity=False)
        manager.stored = [
            StoredColumn(reader, node, i, len(index)) for i, node in enumerate(columns)
        ]
        unread[id(manager)] = manager
        frame = pandas.DataFrame._from_mgr(manager, manager.axes)
    else:
        arrays = [reader.read(node) for node in columns]
        for values in arrays:
            check_column(values, len(index))
        frame = pandas.DataFrame._from_arrays(arrays, names, index, verify_integrity=False)
    frame.attrs = attrs
    return frame


register("pandas.DataFrame", pandas.DataFrame, write_frame, read_frame)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=read_all_frames)
