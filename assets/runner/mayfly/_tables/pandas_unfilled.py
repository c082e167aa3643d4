"""Fills the columns of a large frame from read_csv only as the code comes to use them.

The frame has all of its blocks from the start, just as pandas would lay them out, so it behaves no
differently. Only their values are still with the host.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy
from pandas.core.internals.managers import BlockManager

Fillers = dict[int, Callable[[], None]]  # what fills each column, by its position

# These look at no values, or see for themselves to the columns that they need.
SHALLOW_ATTRIBUTES = {
    *"__class__ axes items ndim shape unfilled".split(),
    *"get_dtypes iget insert reindex_indexer set_axis take".split(),
}


class UnfilledManager(BlockManager):  # type: ignore[misc]  # pandas has no types here
    """Fills all columns, and turns into pandas' own manager, at any use that it does not know."""

    unfilled: Fillers

    def __getattribute__(self, name: str) -> Any:
        if name not in SHALLOW_ATTRIBUTES:
            fill(self, list(self.unfilled))
        return object.__getattribute__(self, name)

    def get_dtypes(self) -> Any:
        return call(self, [], "get_dtypes")

    def set_axis(self, axis: int, new_labels: Any) -> None:
        call(self, [], "set_axis", axis, new_labels)

    def iget(self, i: int, track_ref: bool = True) -> Any:
        return call(self, [i % len(self.items)], "iget", i, track_ref)

    def insert(self, loc: int, *arguments: Any, **options: Any) -> None:
        moved = [position for position in self.unfilled if position >= loc]
        call(self, moved, "insert", loc, *arguments, **options)

    def reindex_indexer(
        self, new_axis: Any, indexer: Any, axis: int, *arguments: Any, **options: Any
    ) -> Any:
        chooses_columns = axis == 0 and isinstance(indexer, numpy.ndarray) and (indexer >= 0).all()
        needed = indexer.tolist() if chooses_columns else list(self.unfilled)
        return call(self, needed, "reindex_indexer", new_axis, indexer, axis, *arguments, **options)


def manager_of(blocks: tuple[Any, ...], axes: list[Any], unfilled: Fillers) -> Any:
    manager = BlockManager(blocks, axes, verify_integrity=False)
    manager.unfilled = unfilled
    manager.__class__ = UnfilledManager
    return manager


def fill(manager: Any, positions: Iterable[int]) -> None:
    unfilled = manager.unfilled
    for position in positions:
        if position in unfilled:
            unfilled[position]()
            del unfilled[position]
    if not unfilled:
        manager.__class__ = BlockManager


def call(manager: Any, needed: list[int], method: str, /, *arguments: Any, **options: Any) -> Any:
    """Calls pandas' own method, which must look at no columns but those that are needed."""
    fill(manager, needed)
    manager.__class__ = BlockManager
    try:
        return getattr(manager, method)(*arguments, **options)
    finally:
        if manager.unfilled:
            manager.__class__ = UnfilledManager
