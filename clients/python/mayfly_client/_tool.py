"""mayfly as a tool for a model."""

from collections.abc import Sequence
from dataclasses import dataclass

from ._types import JSON, Engines, File, Upload


@dataclass(frozen=True)
class Tool:
    """A tool's definition, with the JSON schema of its arguments."""

    name: str
    description: str
    schema: JSON

    def for_anthropic(self) -> JSON:
        """Return an item of `tools` for the Messages API."""
        return {"name": self.name, "description": self.description, "input_schema": self.schema}

    def for_openai(self) -> JSON:
        """Return an item of `tools` for the Chat Completions API."""
        function = {"name": self.name, "description": self.description, "parameters": self.schema}
        return {"type": "function", "function": function}


def make_tool(offer: Engines, files: Sequence[File | Upload]) -> Tool:
    packages = sorted({package for engine in offer.engines for package in engine.packages})
    seconds, mebibytes = offer.limits["timeout_ms"] / 1000, offer.limits["memory_bytes"] >> 20
    lines = [
        "Runs Python in a new sandbox, and returns what it printed and the value of its last "
        "expression. Nothing carries over from one call to the next. There is no network, and "
        "nothing can be installed.",
        f"Modules: {', '.join(['the standard library', *packages])}.",
        'After "import mayfly", mayfly.sql("SELECT count(*) FROM \'a.csv\'") queries a CSV file.',
        f"Limits: {seconds:g} s, {mebibytes} MiB.",
    ]
    if files:
        lines.append(f"Files in the working folder: {', '.join(repr(f.name) for f in files)}.")
    schema = {
        "type": "object",
        "properties": {"code": {"type": "string", "description": "The Python to run"}},
        "required": ["code"],
        "additionalProperties": False,
    }
    return Tool("run_python", "\n".join(lines), schema)
