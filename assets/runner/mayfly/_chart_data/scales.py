"""Turns positions along an axis back into the dates, names and numbers that were plotted."""

import bisect
import itertools
import math
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib import category, dates, ticker


def number(value: Any) -> float | None:
    """Gives None for a gap in the data, which JSON has no number for."""
    value = float(value)
    return value if math.isfinite(value) else None


class Scale:
    def __init__(self, axis: Any) -> None:
        self.axis = axis
        self.ticks = [float(tick) for tick in axis.get_majorticklocs()]
        self.tick_labels = list(axis.get_major_formatter().format_ticks(self.ticks))
        self.categories: dict[float, str] = {}
        self.name = axis.get_scale()

        converter = axis.get_converter()
        if isinstance(converter, category.StrCategoryConverter):
            self.name = "categorical"
            self.categories = {place: name for name, place in axis.units._mapping.items()}
        elif "Date" in type(converter).__name__ or self.periods():
            self.name = "datetime"

    def periods(self) -> Any:
        """Returns the frequency of a regular time series. pandas plots one as counts of periods."""
        is_counted = type(self.axis.get_converter()).__name__ == "PeriodConverter"
        return getattr(self.axis.axes, "freq", None) if is_counted else None

    def values(self, positions: Iterable[float]) -> list[Any]:
        convert = {"categorical": self.category, "datetime": self.date}.get(self.name, number)
        return [convert(place) if math.isfinite(place) else None for place in positions]

    def category(self, position: float) -> str | float:
        return self.categories.get(position, float(position))

    def date(self, position: float) -> str:
        if self.periods():
            period = sys.modules["pandas"].Period(ordinal=round(position), freq=self.periods())
            return str(period.start_time.isoformat())
        zone = self.axis.units  # This is None unless the dates that were plotted had a zone.
        moment = dates.num2date(position, zone)
        return str((moment if zone else moment.replace(tzinfo=None)).isoformat())

    def names(self, positions: Sequence[float]) -> list[str]:
        """Names the bars or the boxes of one group, given their middles."""
        labels = dict(zip(self.ticks, self.tick_labels, strict=True))
        if not self.has_named_ticks():
            return [self.text(position) for position in positions]

        # In a plot of several groups, each bar stands a little to the side of its tick.
        ticks = sorted(self.ticks)
        nearest = [nearest_tick(ticks, position) for position in positions]
        if None not in nearest and len(set(nearest)) == len(nearest):
            return [labels[tick] for tick in nearest if tick is not None]
        return [labels.get(round(position, 9)) or self.text(position) for position in positions]

    def has_named_ticks(self) -> bool:
        is_fixed = isinstance(self.axis.get_major_locator(), ticker.FixedLocator)
        return bool(self.ticks) and (is_fixed or self.name == "categorical")

    def text(self, position: float) -> str:
        if self.name == "datetime":
            return self.date(position)
        return self.categories.get(round(position, 9), f"{position:.12g}")


def nearest_tick(ticks: list[float], position: float) -> float | None:
    """Returns None for a position that is halfway between two ticks, or far from all."""
    after = bisect.bisect(ticks, position)
    around = ticks[max(after - 2, 0) : after + 2]
    spacing = min((b - a for a, b in itertools.pairwise(around)), default=1)
    tick = min(around, key=lambda tick: abs(tick - position))
    return tick if abs(tick - position) < 0.499 * spacing else None
