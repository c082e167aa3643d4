"""Brings a notebook's variables in before a step, and sends them out after it."""

import contextlib
import json
import sys
import warnings
from collections.abc import Iterator
from typing import Any

from mayfly import _host
from mayfly._notebook import environment, import_guard
from mayfly._notebook.held_code import HeldCode
from mayfly._notebook.implicit import Implicit
from mayfly._notebook.parts import Parts
from mayfly._notebook.restoring import Restorer
from mayfly._notebook.saving import Saver
from mayfly._notebook.settings import Settings
from mayfly._notebook.statements import Statements
from mayfly._run.forgotten import forgotten
from mayfly._run.values import any_digits

# A figure's objects are nested far deeper than code's own calls usually are.
MIN_RECURSION_LIMIT = 6000


@contextlib.contextmanager
def unhindered() -> Iterator[None]:
    """Lifts the interpreter's limits that values may be over."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, MIN_RECURSION_LIMIT))
    try:
        with any_digits():
            yield
    finally:
        sys.setrecursionlimit(limit)


class Step:
    """One run's use of a notebook. The scope is the code's globals."""

    def __init__(self, scope: dict[str, Any]) -> None:
        self.plan = json.loads(_host.ask("restore"))
        self.restorer = Restorer(scope, self.plan, Parts(self.plan["parts"]))
        self.implicit = Implicit(self.restorer)
        self.settings = Settings(self.plan.get("settings", {}))
        import_guard.install(self.plan["written"], self.plan["blocked"])

    def restore(self) -> None:
        environment.make_folders(self.plan.get("folders", []))
        with unhindered():
            self.restorer.restore()
        self.implicit.restore()
        # These come last, since a definition that is run again may draw random numbers.
        self.settings.restore()

    def note_value(self, value: object) -> None:
        """Takes the value of the code's last expression."""
        self.implicit.value = value

    def note_open_figures(self) -> None:
        """Must be called before the runner shows the figures, which also closes them."""
        self.implicit.note_open_figure()

    def save(self, source: str) -> None:
        # The environment comes first, because saving a definition may run some of it again.
        files = environment.survey_files(self.plan["files"])
        statements = Statements(source)
        code = HeldCode(source, self.plan)
        settings, lost = self.settings.changes(code)
        lost |= files.lost
        lost |= environment.scratch_files(source)
        lost |= environment.changed_settings(source)

        with unhindered(), warnings.catch_warnings(action="ignore"):
            report = Saver(self.restorer, statements, code).report(self.implicit.members())
        self.implicit.amend(report)
        report["settings"] = settings
        report["lost"] |= lost
        report["gone"] += forgotten
        report["removed"] = files.removed
        report["folders"] = files.empty_folders

        try:
            _host.ask("save", json.dumps(report).encode())
        except _host.HostError as error:
            message = f"mayfly: the notebook did not keep this step: {error.reason}"
            print(message, file=sys.__stderr__, flush=True)
