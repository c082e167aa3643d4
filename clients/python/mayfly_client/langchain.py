"""mayfly as a tool for LangChain and LangGraph. It needs `mayfly-client[langchain]`."""

import base64
import re
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.tools import BaseTool, StructuredTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from ._async import AsyncClient
from ._functions import Function
from ._sync import Client
from ._tool import Tool
from ._types import JSON, File, Result, RunOptions, Upload

__all__ = ["async_python_tool", "python_tool"]

AnyTool: TypeAlias = BaseTool | Function | Callable[..., Any]
# A name, or a function that finds it in the config of each call.
Name = str | Callable[[RunnableConfig], str] | None


def python_tool(
    client: Client,
    *,
    tools: Sequence[AnyTool] = (),
    files: Sequence[File | Upload] = (),
    notebook: Name = None,
    user: Name = None,
) -> BaseTool:
    """Return `run_python`, whose code can call the tools. Its artifact has files and charts."""
    tool = client.tool(files, notebook="any" if notebook else None, tools=_adapt_all(tools))

    def run(code: str, config: RunnableConfig) -> tuple[str, JSON]:
        return _reply(client.run(code, **_options(tool, notebook, user, config)))

    return _structured(tool, func=run)


async def async_python_tool(
    client: AsyncClient,
    *,
    tools: Sequence[AnyTool] = (),
    files: Sequence[File | Upload] = (),
    notebook: Name = None,
    user: Name = None,
) -> BaseTool:
    """Return the same tool for `ainvoke`. Cancelling that ends the run."""
    tool = await client.tool(files, notebook="any" if notebook else None, tools=_adapt_all(tools))

    async def run(code: str, config: RunnableConfig) -> tuple[str, JSON]:
        return _reply(await client.run(code, **_options(tool, notebook, user, config)))

    return _structured(tool, coroutine=run)


def _structured(tool: Tool, **implementation: Any) -> BaseTool:
    return StructuredTool.from_function(
        name=tool.name,
        description=tool.description,
        response_format="content_and_artifact",
        **implementation,
    )


def _options(tool: Tool, notebook: Name, user: Name, config: RunnableConfig) -> RunOptions:
    return tool.options | {"notebook": _find(notebook, config), "user": _find(user, config)}


def _find(name: Name, config: RunnableConfig) -> str | None:
    if not callable(name):
        return name
    found = name(config)
    if not found:  # the run would silently be the key's own, or have no notebook
        raise ValueError("the function that names the notebook or the user returned no name")
    return str(found)


def _reply(result: Result) -> tuple[str, JSON]:
    """The artifact is plain JSON, so that any checkpointer can keep it."""
    artifact = {
        "id": result.id,
        "status": result.status,
        "files": [{"name": file.name, "base64": _base64(file.data)} for file in result.files],
        "displays": [{"mime": each.mime, "base64": _base64(each.data)} for each in result.displays],
    }
    images = [each.mime for each in result.displays if each.mime.startswith("image/")]
    lines = [result.for_model(), *(f"[displayed an {mime}]" for mime in images)]
    return "\n".join(lines), artifact


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _adapt_all(tools: Sequence[AnyTool]) -> list[Any]:
    return [_adapt(tool) if isinstance(tool, BaseTool) else tool for tool in tools]


def _adapt(original: BaseTool) -> Function:
    # An error that the tool turned into text would look like a result to the code.
    raising = {"handle_tool_error": False, "handle_validation_error": False}
    tool = original.model_copy(update=raising)

    # These avoid invoke, which would take arguments with "type": "tool_call" for a whole call.
    def call(**arguments: Any) -> Any:
        return tool.run(arguments, **_inherited())

    async def call_later(**arguments: Any) -> Any:
        return await tool.arun(arguments, **_inherited())

    return Function(
        call_later if _is_async(tool) else call,
        name=re.sub(r"\W", "_", tool.name),
        description=tool.description,
        parameters=convert_to_openai_tool(original)["function"]["parameters"],
    )


def _inherited() -> JSON:
    """Return what makes an inner call a child of `run_python`, in traces and callbacks."""
    config = ensure_config()
    return {"config": config} | {key: config.get(key) for key in ("callbacks", "tags", "metadata")}


def _is_async(tool: BaseTool) -> bool:
    if hasattr(tool, "coroutine"):
        return tool.coroutine is not None
    return type(tool)._arun is not BaseTool._arun
