"""Sets up the surroundings that internal/pipeline/workspace.go asks for."""

import contextlib
import json
import os

from mayfly import _host
from mayfly._paths import DATA, HOME


def enter() -> None:
    if "data_forms" in _host.options:
        from mayfly._display import data_forms

        data_forms.install(int(_host.options["data_forms"]))
    if "workspace" not in _host.options:
        return
    variables, folder = json.loads(_host.options["workspace"])
    os.environ.update(variables or {})
    if "home" in _host.options and not os.path.islink(HOME):  # In wasm the host has made it.
        with contextlib.suppress(OSError):  # An image may keep /home for its own files.
            link_home()
    if folder:
        os.makedirs(f"{DATA}/{folder}", exist_ok=True)
        os.chdir(f"{DATA}/{folder}")


def link_home() -> None:
    """A container is started before its job is known, so it has only an empty folder for this."""
    homes = os.path.dirname(HOME)
    os.chmod(homes, 0o700)
    os.symlink(DATA, HOME)
    os.chmod(homes, 0o500)
