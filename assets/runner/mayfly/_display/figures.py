"""A matplotlib backend that shows a figure by adding it to the result's displays."""

import io
from typing import Any

from matplotlib import font_manager
from matplotlib._pylab_helpers import Gcf
from matplotlib.backends.backend_agg import FigureCanvasAgg

from mayfly import _host

FigureCanvas = FigureCanvasAgg
CJK_FONT = "WenQuanYi Micro Hei"


def send(figure: Any) -> None:
    """Shows a figure, unless it is blank or has been shown just as it is."""
    if figure.axes or figure.texts or figure.images or figure.artists:
        png = io.BytesIO()
        figure.savefig(png, format="png", bbox_inches="tight")
        if png.getvalue() != getattr(figure, "_mayfly_shown", None):
            figure._mayfly_shown = png.getvalue()
            _host.send(_host.DISPLAY, "image/png", png.getvalue())


def show(*_: object, **__: object) -> None:
    try:
        for manager in Gcf.get_all_fig_managers():
            send(manager.canvas.figure)
    finally:
        Gcf.destroy_all()


def add_fallback_font() -> None:
    """Lets any font fall back on the CJK one. As a setting, the first theme would undo it."""
    fonts = font_manager.fontManager
    fallback = [font.fname for font in fonts.ttflist if font.name == CJK_FONT][:1]
    find = fonts._find_fonts_by_props
    fonts._find_fonts_by_props = lambda *args, **options: [*find(*args, **options), *fallback]


add_fallback_font()
