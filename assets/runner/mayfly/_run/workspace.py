"""Sets up the surroundings that internal/pipeline/workspace.go asks for."""

import json
import os

from mayfly import _host
from mayfly._paths import DATA


def enter() -> None:
    if "data_forms" in _host.options:
        from mayfly._display import data_forms

        data_forms.install(int(_host.options["data_forms"]))
    if "workspace" not in _host.options:
        return
    variables, folder = json.loads(_host.options["workspace"])
    os.environ.update(variables or {})
    if folder:
        os.makedirs(f"{DATA}/{folder}", exist_ok=True)
        os.chdir(f"{DATA}/{folder}")
