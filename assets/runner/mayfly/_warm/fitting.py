"""Warms up a library that fits models."""

import warnings
from collections.abc import Callable
from typing import Any

from mayfly._run import values

# This takes the library and a frame, and returns what it has fitted.
Fit = Callable[[Any, Any], list[Any]]


def warm_up(library: Any, frame: Any, rarer: Fit, common: Fit, rounds: int) -> None:
    """Fits the rarer models once and the common ones in each round, and shows every result."""
    # Python shows a warning once for each place, but one that is ignored does not count.
    with warnings.catch_warnings(action="ignore"):
        results = rarer(library, frame)
        for _ in range(rounds):
            results += common(library, frame)
        for value in results:
            values.report(value, 1 << 20)
