"""mayfly as the executor of a smolagents `CodeAgent`. It needs `mayfly-client[smolagents]`."""

import dataclasses
import importlib.resources
import json
import keyword
import uuid
from collections.abc import Callable, Sequence
from typing import Any

from smolagents.local_python_executor import CodeOutput, InterpreterError, PythonExecutor

from . import _smolagents_guest as guest
from ._functions import Function
from ._sync import Client
from ._types import JSON, NO_OUTPUT, File, Result, RunOptions, Upload

__all__ = ["MayflyExecutor"]

GUEST_MODULE = "_smolagents_guest"
JSON_TYPES = {"string", "boolean", "integer", "number", "array", "object", "null"}


class MayflyExecutor(PythonExecutor):  # type: ignore[misc]
    """Runs each step in a new sandbox, and the agent's tools in this process.

    Variables carry over in a notebook. Unless you name it, `cleanup` deletes it. `last_result` has
    the files and charts of the latest step.
    """

    def __init__(
        self,
        client: Client,
        *,
        files: Sequence[File | Upload] = (),
        notebook: str | None = None,
        user: str | None = None,
        timeout: float | None = None,
        max_log_length: int = 50_000,
    ) -> None:
        self.notebook = notebook or f"smolagents-{uuid.uuid4()}"
        self.last_result: Result | None = None
        self.state = {"_print_outputs": ""}  # the agent looks here for the logs of a failed step
        self._client = client
        self._owns_notebook = not notebook
        self._max_log_length = max_log_length
        self._tools: list[Function] = []
        self._final_answer: Callable[..., Any] = lambda answer: answer

        name = f"{GUEST_MODULE}.py"
        source = importlib.resources.files(__package__).joinpath(name).read_bytes()
        self._options = RunOptions(
            files=[*files, File(name, source)], notebook=self.notebook, user=user, keep_edits=True
        )
        if timeout is not None:
            self._options["timeout"] = timeout

    def send_tools(self, tools: dict[str, Any]) -> None:
        self._final_answer = tools.get("final_answer", self._final_answer)
        self._tools = [_adapt(name, tool) for name, tool in tools.items() if name != "final_answer"]

    def send_variables(self, variables: dict[str, Any]) -> None:
        if not variables:
            return
        values = [_encode_variable(name, value) for name, value in variables.items()]
        code = f"import {GUEST_MODULE}\n[{', '.join(variables)}] = {GUEST_MODULE}.read_variables()"
        result = self._client.run(code, **self._options | {"stdin": json.dumps(values)})
        step = result.notebook
        if not result.ok or not step or not step.step or step.left_behind:
            raise InterpreterError(f"the variables did not reach the sandbox: {result.for_model()}")

    def __call__(self, code_action: str) -> CodeOutput:
        answers = []

        def take_answer(call: str) -> None:
            positional, keywords = guest.decode(json.loads(call))
            answers.append(self._final_answer(*positional, **keywords))

        if "final_answer" in code_action:
            code_action = f"from {GUEST_MODULE} import final_answer\n{code_action}"
        tools = [*self._tools, Function(take_answer, name=guest.ANSWER_TOOL)]
        self.state["_print_outputs"] = ""
        result = self._client.run(code_action, **self._options | {"tools": tools})
        self.last_result = result
        logs = self._logs(result)
        self.state["_print_outputs"] = logs

        if answers:
            return CodeOutput(output=answers[0], logs=logs, is_final_answer=True)
        if not result.ok:
            raise InterpreterError(_failure(result, self._max_log_length))
        return CodeOutput(output=_output(result), logs=logs, is_final_answer=False)

    def cleanup(self) -> None:
        if self._owns_notebook:
            self._client.delete_notebook(self.notebook, user=self._options["user"], missing_ok=True)

    def _logs(self, result: Result) -> str:
        text = dataclasses.replace(result, value=None, error=None).for_model(self._max_log_length)
        return "" if text == NO_OUTPUT else text + "\n"


def _failure(result: Result, limit: int) -> str:
    if result.error is None:
        return f"the code ended with exit status {result.exit_code}"
    only_error = dataclasses.replace(
        result, stdout="", stderr="", displays=[], files=[], notebook=None
    )
    return only_error.for_model(limit)


def _output(result: Result) -> Any:
    """Return the last expression itself if JSON holds it exactly, and otherwise its text."""
    if result.value is None:
        return None
    is_exact = repr(result.value.json) == result.value.text
    return result.value.json if is_exact else result.value.text


def _encode_variable(name: str, value: object) -> Any:
    if not name.isidentifier() or keyword.iskeyword(name):
        raise ValueError(f"{name!r} cannot be the name of a variable")
    try:
        return guest.encode(value)
    except TypeError as error:
        raise TypeError(f"the variable {name!r}: {error}") from None


def _adapt(name: str, tool: Any) -> Function:
    """Take a tool or a managed agent."""
    parameters = {
        "type": "object",
        "properties": {key: _schema(about) for key, about in tool.inputs.items()},
        "required": [key for key, about in tool.inputs.items() if not about.get("nullable")],
    }
    return Function(tool, name=name, description=tool.description, parameters=parameters)


def _schema(about: JSON) -> JSON:
    """Turn smolagents' dialect, with "nullable" and types such as "any", into JSON Schema."""
    schema = {key: value for key, value in about.items() if key not in ("type", "nullable")}
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            schema[key] = _schema(schema[key])
    for key in ("anyOf", "prefixItems"):
        if key in schema:
            schema[key] = [_schema(each) for each in schema[key]]
    if "properties" in schema:
        schema["properties"] = {key: _schema(each) for key, each in schema["properties"].items()}

    declared = about.get("type", "any")
    names = {declared} if isinstance(declared, str) else set(declared)
    if names <= JSON_TYPES:
        schema["type"] = sorted(names)
    return {"anyOf": [schema, {"type": "null"}]} if about.get("nullable") else schema
