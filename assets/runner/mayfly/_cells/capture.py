"""The magic %%capture."""

import contextlib
import io
import json
import sys
from collections.abc import Callable, Iterator
from typing import Any

from mayfly._cells.usage import UsageError, options_of
from mayfly._display import bundles, outlet, rich

__all__ = ["CapturedIO", "RichOutput", "capture_output"]


class RichOutput:
    """One display that was captured."""

    def __init__(self, data: bundles.Forms, metadata: bundles.Forms) -> None:
        self.data = data
        self.metadata = metadata

    def display(self) -> None:
        bundles.send(self.data, self.metadata)

    def _repr_mimebundle_(self, **_: object) -> tuple[bundles.Forms, bundles.Forms]:
        return self.data, self.metadata


class CapturedIO:
    """What some code printed and displayed. It has only data, so a notebook can carry it."""

    def __init__(self) -> None:
        self.stdout = ""
        self.stderr = ""
        self.displays: list[tuple[str, str | bytes]] = []

    def __str__(self) -> str:
        return self.stdout

    @property
    def outputs(self) -> list[RichOutput]:
        return [read(kind, data) for kind, data in self.displays if kind != bundles.CLEAR_TYPE]

    def show(self) -> None:
        sys.stdout.write(self.stdout)
        sys.stderr.write(self.stderr)
        for output in self.outputs:
            output.display()

    def __call__(self) -> None:
        self.show()


def read(media_type: str, data: str | bytes) -> RichOutput:
    if media_type == bundles.BUNDLE_TYPE:
        bundle = json.loads(data)
        return RichOutput(bundle["data"], bundle["metadata"])
    if bundles.is_json(media_type):
        return RichOutput({media_type: json.loads(data)}, {})
    return RichOutput({media_type: bundles.for_json(media_type, data)}, {})


@contextlib.contextmanager
def capture_output(
    stdout: bool = True, stderr: bool = True, display: bool = True
) -> Iterator[CapturedIO]:
    captured = CapturedIO()
    printed, complaints = io.StringIO(), io.StringIO()
    with contextlib.ExitStack() as stack:
        if stdout:
            stack.enter_context(contextlib.redirect_stdout(printed))
        if stderr:
            stack.enter_context(contextlib.redirect_stderr(complaints))
        if display:
            outlet.captures.append(captured.displays)
            stack.callback(outlet.captures.pop)
        try:
            yield captured
        finally:
            captured.stdout = printed.getvalue()
            captured.stderr = complaints.getvalue()


def capture(line: str, run: Callable[[], object], scope: dict[str, Any]) -> object:
    """Runs a cell. Its value and its figures are captured too, as displays."""
    kinds = ("stdout", "stderr", "display")
    options, names = options_of("%%capture", line, "", *(f"no-{kind}" for kind in kinds))
    if len(names) > 1 or not all(name.isidentifier() for name in names):
        raise UsageError("%%capture takes the name of one variable, as in: %%capture output")
    wanted = {kind: f"--no-{kind}" not in options for kind in kinds}

    with capture_output(**wanted) as captured:
        try:
            value = run()
            if not wanted["display"]:
                return value
            if value is not None:
                rich.display(value)
            rich.show_open_figures()
            return None
        finally:
            scope.update(dict.fromkeys(names, captured))
