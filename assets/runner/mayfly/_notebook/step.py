"""Brings a notebook's variables in before a step, and sends them out after it."""

import json
import sys
from typing import Any

from mayfly import _host
from mayfly._notebook import environment, import_guard
from mayfly._notebook.parts import Parts
from mayfly._notebook.restoring import Restorer
from mayfly._notebook.saving import Saver
from mayfly._run.forgotten import forgotten
from mayfly._run.values import any_digits


class Step:
    """One run's use of a notebook. The scope is the code's globals."""

    def __init__(self, scope: dict[str, Any]) -> None:
        self.plan = json.loads(_host.ask("restore"))
        self.restorer = Restorer(scope, self.plan, Parts(self.plan["parts"]))
        self.open_figures: dict[str, str] = {}
        import_guard.install(self.plan["written"], self.plan["blocked"])

    def restore(self) -> None:
        environment.make_folders(self.plan.get("folders", []))
        with any_digits():
            self.restorer.restore()

    def note_open_figures(self) -> None:
        """Must be called before the runner shows the figures, which also closes them."""
        self.open_figures = environment.open_figures()

    def save(self, source: str) -> None:
        # The environment comes first, because saving a definition may run some of it again.
        files = environment.survey_files(self.plan["files"])
        lost = self.open_figures | files.lost
        lost |= environment.scratch_files(source)
        lost |= environment.changed_settings(source)
        with any_digits():
            report = Saver(self.restorer, source).report()
        report["lost"] |= lost
        report["gone"] += forgotten
        report["removed"] = files.removed
        report["folders"] = files.empty_folders

        try:
            _host.ask("save", json.dumps(report).encode())
        except _host.HostError as error:
            message = f"mayfly: the notebook did not keep this step: {error.reason}"
            print(message, file=sys.__stderr__, flush=True)
