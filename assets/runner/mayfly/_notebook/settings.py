"""Carries the state that a kernel's libraries keep outside any variable: seeds and options.

Every step gets these without asking. So each is plain JSON, and none can hold or name code. A
setting waits until its library is imported, so it costs nothing to a step that does without that.
"""

import array
import decimal
import json
import random
import sys
from typing import Any

from mayfly._display import rich
from mayfly._notebook.codec import reason_for
from mayfly._notebook.held_code import HeldCode
from mayfly._notebook.settings_libraries import (
    MatplotlibOptions,
    NumpyOptions,
    NumpyRandom,
    PandasOptions,
    Setting,
)
from mayfly._notebook.settings_warnings import WarningFilters
from mayfly._run.imports import after_import

CONTEXT_FIELDS = ("prec", "rounding", "Emin", "Emax", "capitals", "clamp")


class Random(Setting):
    name = "random"
    module = "random"
    title = "the state of random"

    def mark(self) -> Any:
        return random.getstate()

    def export(self, code: HeldCode) -> Any:
        version, words, gauss = random.getstate()
        return [version, array.array("I", words).tobytes().hex(), gauss]

    def apply(self, stored: Any) -> None:
        version, words, gauss = stored
        random.setstate((version, tuple(array.array("I", bytes.fromhex(words))), gauss))


class DecimalContext(Setting):
    name = "decimal"
    module = "decimal"
    title = "decimal's context"

    def mark(self) -> Any:
        context = decimal.getcontext()
        traps = [signal.__name__ for signal, is_set in context.traps.items() if is_set]
        return [[getattr(context, name) for name in CONTEXT_FIELDS], traps]

    def export(self, code: HeldCode) -> Any:
        return self.mark()

    def apply(self, stored: Any) -> None:
        fields, traps = stored
        context = decimal.getcontext()
        for name, value in zip(CONTEXT_FIELDS, fields, strict=True):
            setattr(context, name, value)
        for signal in context.traps:
            context.traps[signal] = signal.__name__ in traps


class FloatFormat(Setting):
    name = "precision"
    module = "mayfly._display.rich"
    title = "what %precision has set"

    def mark(self) -> Any:
        return rich.settings.get("float_format")

    def export(self, code: HeldCode) -> Any:
        return self.mark()

    def apply(self, stored: Any) -> None:
        rich.settings["float_format"] = str(stored)


KINDS = (
    Random,
    DecimalContext,
    FloatFormat,
    WarningFilters,
    NumpyRandom,
    NumpyOptions,
    PandasOptions,
    MatplotlibOptions,
)


class Settings:
    """One step's settings. stored has the JSON of each that an earlier step has changed."""

    def __init__(self, stored: dict[str, str]) -> None:
        self.stored = stored
        self.marks: dict[Setting, Any] = {}
        self.lost: dict[str, str] = {}

    def restore(self) -> None:
        for kind in KINDS:
            setting = kind(self.lost)
            if setting.module in sys.modules:
                self.start(setting)
            else:
                self.start_later(setting)

    def start_later(self, setting: Setting) -> None:
        after_import(setting.module, lambda _: self.start(setting))

    def start(self, setting: Setting) -> None:
        try:
            setting.prepare()
            if setting.name in self.stored:
                setting.apply(json.loads(self.stored[setting.name]))
        except Exception as error:
            self.lost[setting.title] = "it could not be restored: " + reason_for(error)
        self.marks[setting] = setting.mark()

    def changes(self, code: HeldCode) -> tuple[dict[str, str], dict[str, str]]:
        """Returns the JSON of each setting that has changed, and what cannot be carried."""
        changed = {}
        for setting, mark in list(self.marks.items()):
            try:
                if has_changed(setting, mark):
                    changed[setting.name] = json.dumps(setting.export(code))
            except Exception as error:
                self.lost[setting.title] = reason_for(error)
        if "format" not in code.plan:  # The server is of an earlier release.
            titles = [setting.title for setting in self.marks if setting.name in changed]
            self.lost |= dict.fromkeys(titles, "the server is too old to keep it")
        return changed, self.lost


def has_changed(setting: Setting, mark: Any) -> bool:
    now = setting.mark()
    try:
        return bool(now != mark)
    except ValueError:  # An option has become an array.
        return True
