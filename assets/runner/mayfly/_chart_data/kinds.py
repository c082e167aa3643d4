"""The elements of each kind of chart."""

from collections import Counter
from typing import Any

import numpy
from matplotlib.colors import to_hex
from matplotlib.lines import Line2D

from mayfly._chart_data.legends import Legend, own_label
from mayfly._chart_data.scales import Scale, number

JSON = dict[str, Any]

BOX_FIELDS = ("min", "first_quartile", "median", "third_quartile", "max")


def series(axes: Any, artists: list[Any], x: Scale, y: Scale) -> list[JSON]:
    legend = Legend(axes)
    # A line with error bars has its label on the container of both.
    labels = {group[0]: own_label(group) for group in axes.containers if len(group)}
    elements = []
    for i, artist in enumerate(artists):
        is_line = isinstance(artist, Line2D)
        positions = artist.get_xydata() if is_line else artist.get_offsets()
        xs, ys = numpy.ma.filled(numpy.ma.asarray(positions, float), numpy.nan).T.tolist()
        points = list(zip(x.values(xs), y.values(ys), strict=True))

        label = own_label(artist) or labels.get(artist) or legend.name(artist)
        groups = {} if is_line or label else split_by_color(artist, points, legend)
        groups = groups or {label or f"{'Line' if is_line else 'Group'} {i}": points}
        elements += [{"label": name, "points": group} for name, group in groups.items()]
    return elements


def split_by_color(collection: Any, points: list[Any], legend: Legend) -> dict[str, list[Any]]:
    """Returns the points by name if the legend names every point's colour, and else nothing."""
    colors = collection.get_facecolor()
    if not legend.names or len(colors) != len(points):
        return {}
    palette, choices = numpy.unique(colors, axis=0, return_inverse=True)
    names = [legend.names.get(to_hex(color)) for color in palette]
    groups: dict[str, list[Any]] = {}
    for choice, point in zip(choices.ravel().tolist(), points, strict=True):
        name = names[choice]
        if name is None:
            return {}
        groups.setdefault(name, []).append(point)
    return groups


def bars(axes: Any, groups: list[Any], is_upright: bool) -> list[JSON]:
    legend = Legend(axes)
    scale = Scale(axes.xaxis if is_upright else axes.yaxis)
    elements = []
    for i, group in enumerate(groups):
        # A histogram has its label on its first bar.
        name = own_label(group) or own_label(group[0]) or legend.name(group[0]) or f"Group {i}"
        labels = scale.names([middle_of(bar, is_upright) for bar in group])
        for label, bar in zip(labels, group, strict=True):
            value = bar.get_height() if is_upright else bar.get_width()
            elements.append({"label": label, "group": name, "value": number(value)})
    return elements


def middle_of(bar: Any, is_upright: bool) -> float:
    if is_upright:
        return float(bar.get_x() + bar.get_width() / 2)
    return float(bar.get_y() + bar.get_height() / 2)


def slices(axes: Any, wedges: list[Any]) -> list[JSON]:
    legend = Legend(axes)
    elements = []
    for wedge in wedges:
        label = own_label(wedge) or legend.name(wedge) or ""
        angle = round(abs(float(wedge.theta2 - wedge.theta1)), 4)
        elements.append({"label": label, "angle": angle, "radius": float(wedge.r)})
    return elements


def boxes(axes: Any, medians: list[Any], is_upright: bool) -> list[JSON]:
    """Reads the marks that data_forms.watch_box_plots has left on the medians' lines."""
    legend = Legend(axes)
    scale = Scale(axes.xaxis if is_upright else axes.yaxis)
    middles = [float(median.get_xydata()[:, 0 if is_upright else 1].mean()) for median in medians]
    labels = [scale.names([middle])[0] for middle in middles]
    uses = Counter(labels)

    elements = []
    for label, median in zip(labels, medians, strict=True):
        numbers, outliers, outline = median._mayfly_box
        group = legend.name(outline) if outline and max(uses.values()) > 1 else None
        element: JSON = {"label": f"{label}, {group}" if group else label}
        element |= zip(BOX_FIELDS, map(number, numbers), strict=True)
        element["outliers"] = [number(outlier) for outlier in outliers]
        elements.append(element)
    return elements
