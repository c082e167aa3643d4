"""Finds the name that a plot gives to a series."""

from typing import Any

from matplotlib.colors import to_hex
from matplotlib.lines import Line2D


def own_label(artist: Any) -> str | None:
    """matplotlib makes up a label that starts with an underscore for an artist that has none."""
    label = str(artist.get_label() or "")
    return label if label and not label.startswith("_") else None


def color_of(artist: Any) -> str | None:
    if isinstance(artist, Line2D):
        is_joined = artist.get_linestyle() != "None"
        return str(to_hex(artist.get_color() if is_joined else artist.get_markerfacecolor()))
    color = artist.get_facecolor()
    if isinstance(color, tuple):
        return str(to_hex(color))
    return str(to_hex(color[0])) if len(color) == 1 else None


class Legend:
    """seaborn, and legend() with a list of names, tie a name to a series only by its colour."""

    def __init__(self, axes: Any) -> None:
        self.names: dict[str | None, str | None] = {}
        legend = axes.get_legend() or next(iter(axes.get_figure(root=True).legends), None)
        if legend is None:
            return
        for handle, text in zip(legend.legend_handles, legend.get_texts(), strict=False):
            if isinstance(handle, Line2D) or hasattr(handle, "get_facecolor"):
                color = color_of(handle)
                self.names[color] = None if color in self.names else text.get_text()
        self.names.pop(None, None)

    def name(self, artist: Any) -> str | None:
        """Returns None unless exactly one entry has the artist's colour."""
        return self.names.get(color_of(artist)) if self.names else None
