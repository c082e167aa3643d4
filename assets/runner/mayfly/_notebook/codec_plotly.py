"""plotly's figures, whose own way of being copied turns their arrays into base64."""

from typing import Any

from plotly.graph_objects import Figure

from mayfly._notebook.codec import Node, Writer, register_code
from mayfly._notebook.codec_objects import read_reduced, write_reduction


def write_figure(writer: Writer, figure: Any) -> list[Node]:
    content = {
        "data": figure._data,
        "layout": figure._layout,
        "frames": [frame._props for frame in figure.frames],
        "_grid_str": figure._grid_str,
        "_grid_ref": figure._grid_ref,
    }
    return writer.within(figure, lambda: write_reduction(writer, figure, Figure, (content,)))


register_code("plotly.figure", Figure, write_figure, read_reduced)
