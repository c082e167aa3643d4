"""Adds the data of tables and charts to their bundles, for a request that asks for it."""

import functools
import sys
import warnings
from typing import Any

from mayfly._display import bundles, dataframes, rich
from mayfly._run.imports import after_import

TABLE_TYPE = "application/vnd.mayfly.table+json"
CHART_TYPE = "application/vnd.mayfly.chart+json"

# No value takes less as JSON, with its comma. So this tells early of data that cannot fit.
LEAST_BYTES = 2

# Turning more values than this into JSON would take seconds of the code's time.
MAX_VALUES = 250_000


class DataForms:
    """Gives each form whole or not at all, since a part would pass for the whole."""

    def __init__(self, max_bytes: int) -> None:
        self.bytes_left = max_bytes

    def __call__(self, value: Any) -> dict[str, object]:
        max_values = min(MAX_VALUES, self.bytes_left // LEAST_BYTES)
        try:
            if rich.is_instance(value, "pandas", "DataFrame"):
                return self.take(TABLE_TYPE, columns_of(value, max_values))
            if rich.is_instance(value, "matplotlib.figure", "Figure"):
                from mayfly._chart_data import chart_of

                with warnings.catch_warnings(action="ignore"):  # They would blame the code.
                    return self.take(CHART_TYPE, chart_of(value, max_values))
        except Exception as error:
            rich.warn_of_failure(value, error)
        return {}

    def take(self, media_type: str, form: object) -> dict[str, object]:
        size = len(bundles.to_json(form))
        if form is None or size > self.bytes_left:
            return {}
        self.bytes_left -= size
        return {media_type: form}


def columns_of(frame: Any, max_values: int) -> dict[object, list[object]] | None:
    """Returns each column's values by its name, or None if they are too many or names repeat."""
    names = [dataframes.label(name) for name in frame.columns]
    if frame.size > max_values or len(set(names)) < len(names):
        return None
    columns = {}
    for i, name in enumerate(names):
        column = frame.iloc[:, i]
        pairs = zip(column.tolist(), column.isna().tolist(), strict=True)
        columns[name] = [None if is_missing else value for value, is_missing in pairs]
    return columns


def watch_box_plots(axes_module: Any) -> None:
    """Marks the parts of each box plot. Nothing else tells them from ordinary lines."""
    draw = axes_module.Axes.bxp

    @functools.wraps(draw)
    def draw_and_mark(axes: Any, bxpstats: Any, *arguments: Any, **options: Any) -> Any:
        parts = draw(axes, bxpstats, *arguments, **options)
        for artists in parts.values():
            for artist in artists:
                artist._mayfly_box = None
        boxes = zip(bxpstats, parts["medians"], strict=True)
        for i, (statistics, median) in enumerate(boxes):
            numbers = [statistics[name] for name in ("whislo", "q1", "med", "q3", "whishi")]
            outliers = list(statistics.get("fliers", ()))
            outline = parts["boxes"][i] if parts["boxes"] else None
            median._mayfly_box = (numbers, outliers, outline)
        return parts

    axes_module.Axes.bxp = draw_and_mark


def install(max_bytes: int) -> None:
    bundles.EXTRA_FORMS.append(DataForms(max_bytes))
    if "matplotlib.axes" in sys.modules:
        watch_box_plots(sys.modules["matplotlib.axes"])
    else:
        after_import("matplotlib.axes", watch_box_plots)
