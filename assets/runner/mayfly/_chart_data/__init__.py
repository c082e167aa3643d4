"""Reads what a matplotlib figure plots, in the form that E2B's SDKs parse.

A plot that is of no known kind, or of several at once, is "unknown" and has no elements. So a
client that draws the data again never shows a part of it as if it were the whole.
"""

import re
from typing import Any

from matplotlib.collections import PathCollection
from matplotlib.container import BarContainer, ErrorbarContainer
from matplotlib.lines import Line2D
from matplotlib.patches import Wedge

from mayfly._chart_data import kinds
from mayfly._chart_data.scales import Scale

JSON = dict[str, Any]

UNIT = re.compile(r"\s\(([^()]+)\)\s*$|\[([^][]+)\]\s*$")

# A bar or a slice costs as much to read as this many numbers do.
VALUES_IN_A_PATCH = 10


def chart_of(figure: Any, max_values: int) -> JSON | None:
    """Returns None for a figure that plots nothing, or too much."""
    plots = [axes for axes in figure.axes if is_plot(axes)]
    if not plots or sum(count_values(axes) for axes in plots) > max_values:
        return None
    title = figure.get_suptitle() or None
    charts = [read_plot(axes) for axes in plots]
    if len(charts) > 1:
        return {"type": "superchart", "title": title, "elements": charts}
    return charts[0] | {"title": charts[0]["title"] or title}


def is_plot(axes: Any) -> bool:
    return bool(axes.get_visible() and axes.has_data() and not hasattr(axes, "_colorbar"))


def count_values(axes: Any) -> int:
    points = sum(len(line.get_xydata()) for line in axes.lines)
    points += sum(len(collection.get_offsets()) for collection in axes.collections)
    return int(2 * points + VALUES_IN_A_PATCH * len(axes.patches))


def read_plot(axes: Any) -> JSON:
    titles = (axes.get_title(place) for place in ("center", "left", "right"))
    title = next(filter(None, titles), None)
    return {"title": title} | (read_data(axes) or {"type": "unknown", "elements": []})


def read_data(axes: Any) -> JSON | None:
    if axes.name != "rectilinear" or axes.images:
        return None
    artists = data_artists(axes)
    bars = [group for group in axes.containers if isinstance(group, BarContainer) and len(group)]
    if any(hasattr(artist, "_mayfly_box") for artist in artists):
        return box_chart(axes, artists)
    if bars:
        return bar_chart(axes, bars, artists)
    if artists and all(isinstance(artist, Wedge) for artist in artists):
        return {"type": "pie", "elements": kinds.slices(axes, artists)}
    return point_chart(axes, artists)


def data_artists(axes: Any) -> list[Any]:
    """Leaves out error bars, rules across the plot, shadows, and the stand-ins of a legend."""
    error_bars: set[Any] = set()
    for group in axes.containers:
        if isinstance(group, ErrorbarContainer):
            _, caps, whiskers = group.lines
            error_bars.update(caps, whiskers)

    lines = [line for line in axes.lines if is_data_line(axes, line)]
    collections = [collection for collection in axes.collections if len(collection.get_offsets())]
    patches = [patch for patch in axes.patches if is_data_patch(axes, patch)]
    shown = (artist for artist in lines + collections + patches if artist.get_visible())
    return [artist for artist in shown if artist not in error_bars]


def is_data_line(axes: Any, line: Any) -> bool:
    return len(line.get_xydata()) > 0 and line.get_transform() == axes.transData


def is_data_patch(axes: Any, patch: Any) -> bool:
    if type(patch).__name__ in ("Shadow", "Circle", "FancyArrow"):
        return False
    is_stand_in = hasattr(patch, "get_width") and patch.get_width() == patch.get_height() == 0
    return patch.get_data_transform() == axes.transData and not is_stand_in


def box_chart(axes: Any, artists: list[Any]) -> JSON | None:
    medians = [artist for artist in artists if getattr(artist, "_mayfly_box", None)]
    if not medians or not all(hasattr(artist, "_mayfly_box") for artist in artists):
        return None
    (start, _), (end, _) = medians[0].get_xydata()
    is_upright = start != end
    elements = kinds.boxes(axes, medians, is_upright)
    return {"type": "box_and_whisker", "elements": elements} | labels(axes, is_upright)


def bar_chart(axes: Any, groups: list[Any], artists: list[Any]) -> JSON | None:
    is_upright = groups[0].orientation != "horizontal"
    bars = {bar for group in groups for bar in group}
    if any(group.orientation != groups[0].orientation for group in groups):
        return None
    if not all(artist in bars or is_error_bar(artist, is_upright) for artist in artists):
        return None
    elements = kinds.bars(axes, groups, is_upright)
    return {"type": "bar", "elements": elements} | labels(axes, is_upright)


def is_error_bar(artist: Any, is_upright: bool) -> bool:
    """Recognizes seaborn's, which are plain lines. One with caps is three strokes with gaps."""
    if not isinstance(artist, Line2D):
        return False
    positions = artist.get_xydata()[:, 0 if is_upright else 1]
    if len(positions) == 8 and all(positions[[2, 5]] != positions[[2, 5]]):
        positions = positions[3:5]
    return len(positions) == 2 and bool(positions[0] == positions[1])


def point_chart(axes: Any, artists: list[Any]) -> JSON | None:
    series = [artist for artist in artists if isinstance(artist, (Line2D, PathCollection))]
    is_joined = {is_joined_line(artist) for artist in series}
    shading = [artist for artist in artists if type(artist).__name__ == "FillBetweenPolyCollection"]
    if len(is_joined) != 1 or len(series) + len(shading) < len(artists):
        return None

    x, y = Scale(axes.xaxis), Scale(axes.yaxis)
    kind = "line" if is_joined.pop() else "scatter"
    chart = {"type": kind, "elements": kinds.series(axes, series, x, y)} | labels(axes, True)
    for name, scale in (("x", x), ("y", y)):
        chart[f"{name}_scale"] = scale.name
        chart[f"{name}_ticks"] = scale.values(scale.ticks)
        chart[f"{name}_tick_labels"] = scale.tick_labels
    return chart


def is_joined_line(artist: Any) -> bool:
    return isinstance(artist, Line2D) and artist.get_linestyle() != "None"


def labels(axes: Any, is_upright: bool) -> JSON:
    """Gives the label of the categories as that of x, whichever way the bars or boxes lie."""
    texts = [axes.get_xlabel(), axes.get_ylabel()]
    if not is_upright:
        texts.reverse()
    found = {}
    for name, text in zip("xy", texts, strict=True):
        unit = UNIT.search(text)
        found[f"{name}_label"] = text or None
        found[f"{name}_unit"] = (unit[1] or unit[2]) if unit else None
    return found
