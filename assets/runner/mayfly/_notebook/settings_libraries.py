"""The settings of numpy, pandas and matplotlib. See settings."""

import copy
import enum
import importlib
import sys
import warnings
from collections.abc import Iterator
from typing import Any

from mayfly._notebook import formats
from mayfly._notebook.codec import SCALARS, NotDataError, describe
from mayfly._notebook.held_code import HeldCode

RUNS_CODE = "it could make a later step run code: set it again in any step that needs it"
MAX_POSITION = 624  # numpy's C code takes a position in its generator's state unchecked.

# These options name a module to import or a program to start, or go into what such a program reads.
PANDAS_REFUSED = ("plotting.backend",)
MATPLOTLIB_REFUSED = (
    *("animation.convert_", "animation.ffmpeg_", "animation.writer", "figure.hooks"),
    *("pgf.", "ps.usedistiller", "text.latex.", "text.usetex"),
)
MATPLOTLIB_IGNORED = ("backend", "interactive")  # Figures are shown in the same way regardless.
COLOUR_CODES = "bgrmyck"  # A theme of seaborn's gives these other colours.


class Setting:
    """Some state of one library. It adds to lost the parts that it cannot carry."""

    name: str  # The host knows it by this.
    module: str
    title: str

    def __init__(self, lost: dict[str, str]) -> None:
        self.lost = lost

    def prepare(self) -> None:
        """Is called in every step, once the module has been imported."""

    def mark(self) -> Any:
        """Returns something that is quick to make, and that differs if the state has changed."""
        raise NotImplementedError

    def export(self, code: HeldCode) -> Any:
        """Returns the state as JSON can have it."""
        raise NotImplementedError

    def apply(self, stored: Any) -> None:
        """Takes what export returned, or a forgery."""
        raise NotImplementedError

    def export_options(self, options: dict[str, Any], refused: Any, code: HeldCode) -> Any:
        exported = {}
        for key, value in options.items():
            try:
                if key.startswith(refused):
                    raise NotDataError(RUNS_CODE)
                exported[key] = to_plain(value, code)
            except NotDataError as error:
                self.lost[f"{key} in {self.title}"] = str(error)
        return exported


def to_plain(value: Any, code: HeldCode) -> Any:
    """Returns an option's value as JSON can have it. A dict has one key, which says what it was."""
    if isinstance(value, enum.Enum):
        return to_plain(value.value, code)
    if type(value) in SCALARS:
        return value
    if type(value).__module__ == "numpy" and hasattr(value, "tolist"):
        return to_plain(value.tolist(), code)
    if isinstance(value, list):
        return [to_plain(item, code) for item in value]
    if isinstance(value, tuple):
        return {"tuple": to_plain(list(value), code)}
    if isinstance(value, dict):
        return {"dict": {str(key): to_plain(item, code) for key, item in value.items()}}
    if type(value).__name__ == "Cycler":
        return to_plain(value.by_key(), code)
    if callable(value):
        return {"format": formats.describe(value, code)}
    raise NotDataError(f"a {describe(value)} is not data")


def from_plain(plain: Any) -> Any:
    if isinstance(plain, list):
        return [from_plain(item) for item in plain]
    if not isinstance(plain, dict):
        return plain
    if "tuple" in plain:
        return tuple(from_plain(plain["tuple"]))
    if "dict" in plain:
        return {key: from_plain(item) for key, item in plain["dict"].items()}
    return formats.Format(*plain["format"])


def allowed_options(stored: dict[str, Any], known: Any, refused: Any) -> Iterator[tuple[str, Any]]:
    """Takes only whole names, since pandas would take any other for a pattern."""
    for key, plain in stored.items():
        if key in known and not key.startswith(refused):
            yield key, from_plain(plain)


def differs(value: Any, default: Any) -> bool:
    try:
        return value is not default and bool(value != default)
    except ValueError:  # It is an array.
        return True


class NumpyRandom(Setting):
    name = "numpy.random"
    module = "numpy.random"
    title = "the state of numpy.random"

    def mark(self) -> Any:
        state = sys.modules[self.module].get_state(legacy=False)
        if state["bit_generator"] != "MT19937":
            return None
        words = state["state"]["key"].tobytes()
        return words, state["state"]["pos"], state["has_gauss"], state["gauss"]

    def export(self, code: HeldCode) -> Any:
        mark = self.mark()
        if mark is None:
            raise NotDataError("only numpy's usual generator is carried")
        words, *rest = mark
        return [words.hex(), *rest]

    def apply(self, stored: Any) -> None:
        words, position, has_gauss, gauss = stored
        if not 0 <= position <= MAX_POSITION:
            raise NotDataError("it is not the state of a generator")
        key = sys.modules["numpy"].frombuffer(bytes.fromhex(words), "u4")
        sys.modules[self.module].set_state(("MT19937", key, position, has_gauss, gauss))


class NumpyOptions(Setting):
    name = "numpy"
    module = "numpy"
    title = "numpy's options"

    def mark(self) -> Any:
        numpy = sys.modules[self.module]
        return numpy.get_printoptions(), numpy.geterr()

    def export(self, code: HeldCode) -> Any:
        printing, errors = self.mark()
        return [self.export_options(printing, (), code), errors]

    def apply(self, stored: Any) -> None:
        printing, errors = stored
        numpy = sys.modules[self.module]
        numpy.set_printoptions(**dict(allowed_options(printing, numpy.get_printoptions(), ())))
        numpy.seterr(**errors)


class PandasOptions(Setting):
    name = "pandas"
    module = "pandas"
    title = "pandas' options"

    # This is a copy of the options as they last were. A snapshot has it, so few steps make one.
    last_seen: dict[str, Any] | None = None

    def mark(self) -> Any:
        options = sys.modules["pandas._config.config"]._global_config
        if differs(options, PandasOptions.last_seen):
            PandasOptions.last_seen = copy_options(options)
        return PandasOptions.last_seen

    def export(self, code: HeldCode) -> Any:
        config = sys.modules["pandas._config.config"]
        changed = {}
        for key, option in config._registered_options.items():
            holder, name = config._get_root(key)
            if differs(holder[name], option.defval):
                changed[key] = holder[name]
        return self.export_options(changed, PANDAS_REFUSED, code)

    def apply(self, stored: Any) -> None:
        config = sys.modules["pandas._config.config"]
        with warnings.catch_warnings(action="ignore"):  # The step that set it has been warned.
            for key, value in allowed_options(stored, config._registered_options, PANDAS_REFUSED):
                config.set_option(key, value)


def copy_options(options: dict[str, Any]) -> dict[str, Any]:
    return {
        name: copy_options(value) if isinstance(value, dict) else value
        for name, value in options.items()
    }


class MatplotlibOptions(Setting):
    name = "matplotlib"
    module = "matplotlib"
    title = "matplotlib's settings"

    def mark(self) -> Any:
        matplotlib = sys.modules[self.module]
        options = {
            key: copy.copy(value) if type(value) is list else value
            for key, value in dict.items(matplotlib.rcParams)
            if not key.startswith(MATPLOTLIB_IGNORED)
        }
        named = matplotlib.colors.get_named_colors_mapping()
        return options, [named[code] for code in COLOUR_CODES]

    def export(self, code: HeldCode) -> Any:
        options, colours = self.mark()
        changed = {
            key: value for key, value in options.items() if differs(value, self.defaults[key])
        }
        return [self.export_options(changed, MATPLOTLIB_REFUSED, code), to_plain(colours, code)]

    def prepare(self) -> None:
        self.defaults, _ = self.mark()

    def apply(self, stored: Any) -> None:
        options, colours = stored
        matplotlib = sys.modules[self.module]
        for key, value in allowed_options(options, self.defaults, MATPLOTLIB_REFUSED):
            if key == "axes.prop_cycle":  # matplotlib would evaluate a text.
                value = matplotlib.cycler(**value)
            if key == "image.cmap" and value not in matplotlib.colormaps:
                importlib.import_module("seaborn")  # Its themes name colour maps of its own.
            matplotlib.rcParams[key] = value

        named = matplotlib.colors.get_named_colors_mapping()
        for code, colour in zip(COLOUR_CODES, from_plain(colours), strict=True):
            named[code] = colour
