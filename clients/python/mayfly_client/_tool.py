"""mayfly as a tool for a model."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ._functions import Tools
from ._types import JSON, Engines, File, RunOptions, Upload

NOTHING_CARRIES = "Nothing carries over from one call to the next."
NOTEBOOK_CARRIES = (
    "Variables, imports and files carry over from one call to the next, as in a notebook, "
    "and a reply names what was left behind."
)
FUNCTIONS_EXIST = (
    "These functions are already defined, and the code can call them. "
    "One that fails raises mayfly.ToolError."
)


@dataclass(frozen=True)
class Tool:
    """A tool's definition, with the JSON schema of its arguments.

    Answer the model's call with `client.run(code, **tool.options)`. The run then has the files, the
    notebook and the functions that the description tells of.
    """

    name: str
    description: str
    schema: JSON
    options: RunOptions = field(default_factory=RunOptions)

    def for_anthropic(self) -> JSON:
        """Return an item of `tools` for the Messages API."""
        return {"name": self.name, "description": self.description, "input_schema": self.schema}

    def for_openai(self) -> JSON:
        """Return an item of `tools` for the Chat Completions API."""
        function = {"name": self.name, "description": self.description, "parameters": self.schema}
        return {"type": "function", "function": function}


def make_tool(
    server: Engines,
    files: Sequence[File | Upload],
    notebook: str | None,
    user: str | None,
    tools: Tools,
    stubs: str,
) -> Tool:
    schema = {
        "type": "object",
        "properties": {"code": {"type": "string", "description": "The Python to run"}},
        "required": ["code"],
        "additionalProperties": False,
    }
    options = RunOptions(files=list(files))
    if user is not None:
        options["user"] = user
    if notebook:
        options["notebook"] = notebook
        # The files go with every call, which must not undo what the model has done to them.
        options["keep_edits"] = True
    description = _describe(server, files, bool(notebook))
    if tools:
        options["tools"] = tools
        description += f"\n{FUNCTIONS_EXIST}\n\n{stubs}"
    return Tool("run_python", description, schema, options)


def _describe(server: Engines, files: Sequence[File | Upload], has_notebook: bool) -> str:
    packages = sorted({package for engine in server.engines for package in engine.packages})
    seconds = server.limits["timeout_ms"] / 1000
    mebibytes = server.limits["memory_bytes"] >> 20
    carrying = NOTEBOOK_CARRIES if has_notebook else NOTHING_CARRIES
    lines = [
        "Runs Python in a new sandbox, and returns what it printed and the value of its last "
        f"expression. {carrying} There is no network, and nothing can be installed.",
        f"Modules: {', '.join(['the standard library', *packages])}.",
        'After "import mayfly", mayfly.sql("SELECT count(*) FROM \'a.csv\'") queries a CSV, '
        ".xlsx, Parquet or JSON file.",
        f"Limits: {seconds:g} s, {mebibytes} MiB.",
    ]
    if files:
        names = ", ".join(repr(file.name) for file in files)
        lines.append(f"Files in the working folder: {names}.")
    return "\n".join(lines)
