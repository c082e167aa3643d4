"""matplotlib's figures. All that is in one is left to codec_objects."""

from typing import Any

from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.container import Container
from matplotlib.figure import Figure

from mayfly._notebook.codec import OWNERS, Node, Reader, Writer, register_code
from mayfly._notebook.codec_objects import read_state, write_state

# The first two are for pickle. The last says that this step's result has shown the figure.
UNCARRIED_FIELDS = ("__mpl_version__", "_restore_to_pylab", "_mayfly_shown")


def write_figure(writer: Writer, figure: Any) -> list[Node]:
    state = figure.__getstate__()
    for name in UNCARRIED_FIELDS:
        state.pop(name, None)
    writer.made(figure)
    return [writer.refer_to(Figure), *writer.within(figure, lambda: write_state(writer, state))]


def read_figure(reader: Reader, name: str, *state: Node) -> Any:
    figure = reader.made(object.__new__(reader.definition(name)))
    vars(figure).update(read_state(reader, *state))
    FigureCanvasAgg(figure)
    figure.stale = True
    return figure


def figure_of(value: Any) -> Any:
    """Finds the figure that a part is in, since the parts can be rebuilt only from the top."""
    if isinstance(value, Container):
        value = next(iter(value.get_children()), None)
    if isinstance(value, Artist) and not isinstance(value, Figure):
        return value.get_figure(root=True)
    return None


register_code("matplotlib.figure", Figure, write_figure, read_figure)
OWNERS.append(figure_of)
