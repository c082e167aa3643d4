"""The tool, in a real agent. A scripted model stands in for a real one."""

import asyncio
import base64
from typing import Annotated, Any

import pytest
from conftest import Server
from langchain.agents import create_agent
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import InjectedToolArg, StructuredTool, Tool, ToolException, tool
from langgraph.checkpoint.memory import InMemorySaver

from mayfly_client import AsyncClient, Client, File
from mayfly_client.langchain import async_python_tool, python_tool

QUESTION = {"messages": [("user", "Go.")]}


class Scripted(GenericFakeChatModel):
    def bind_tools(self, tools: Any, **_: Any) -> Any:
        return self


def agent_of(run_python: Any, *programs: str, **more: Any) -> Any:
    calls = [{"name": "run_python", "args": {"code": code}, "id": code} for code in programs]
    messages = [*(AIMessage("", tool_calls=[call]) for call in calls), AIMessage("Done.")]
    return create_agent(Scripted(messages=iter(messages)), [run_python], **more)


def replies(state: Any) -> list[ToolMessage]:
    return [message for message in state["messages"] if isinstance(message, ToolMessage)]


def thread_of(config: RunnableConfig) -> str:
    return config["configurable"].get("thread_id", "")


@tool("get-orders", parse_docstring=True)
def get_orders(customer: str, config: RunnableConfig) -> list[dict[str, Any]]:
    """Lists orders.

    Args:
        customer: Whose they are.
    """
    return [{"customer": customer, "thread": thread_of(config)}]


@tool
async def double(n: int) -> int:
    """Doubles."""
    return 2 * n


def test_an_agent(client: Client) -> None:
    started = []

    class Watcher(BaseCallbackHandler):
        def on_tool_start(self, serialized: Any, *_: Any, **more: Any) -> None:
            started.append((serialized["name"], more["run_id"], more["parent_run_id"]))

    tools = [get_orders, double, Tool("shout", str.upper, "Shouts.")]
    run_python = python_tool(
        client, tools=tools, files=[File("a", "x")], notebook=thread_of, user="chain"
    )
    assert "def get_orders(customer: str)" in run_python.description
    assert "customer: Whose they are." in run_python.description
    assert list(run_python.args) == ["code"]

    chart = "from IPython.display import SVG; display(SVG('<svg/>'))"
    programs = [
        "orders = get_orders('ana')",
        f"{chart}; open('out', 'w').write(shout(open('a').read()))",
        "orders, await double(2)",
        "1/0",
    ]
    agent = agent_of(run_python, *programs, checkpointer=InMemorySaver())
    _, drawn, value, failed = replies(
        agent.invoke(QUESTION, {"configurable": {"thread_id": "one"}, "callbacks": [Watcher()]})
    )
    assert drawn.artifact["files"] == [{"name": "out", "base64": "WA=="}]
    assert b"<svg" in base64.b64decode(drawn.artifact["displays"][0]["base64"])
    assert drawn.content.endswith("[displayed an image/svg+xml]")
    assert value.content == "([{'customer': 'ana', 'thread': 'one'}], 4)"
    assert failed.artifact["status"] == "failed" and "ZeroDivisionError" in failed.content
    assert started[1][0] == "get-orders" and started[1][2] == started[0][1]

    assert "NameError" in run_python.invoke(
        {"code": "orders"}, {"configurable": {"thread_id": "two"}}
    )
    with pytest.raises(ValueError, match="returned no name"):
        run_python.invoke({"code": "orders"})


def test_an_async_agent(server: Server) -> None:
    async def use() -> Any:
        async with AsyncClient(server.url, server.key) as client:
            run_python = await async_python_tool(client, tools=[get_orders, double])
            agent = agent_of(
                run_python,
                "import asyncio; await asyncio.gather(double(1), double(2)), get_orders('bo')",
            )
            return await agent.ainvoke(QUESTION, {"configurable": {"thread_id": "one"}})

    [reply] = replies(asyncio.run(use()))
    assert reply.content == "([2, 4], [{'customer': 'bo', 'thread': 'one'}])"


def test_a_handled_error_is_still_an_error_in_the_code(client: Client) -> None:
    def refuse() -> str:
        """Refuses."""
        raise ToolException("no")

    run_python = python_tool(
        client, tools=[StructuredTool.from_function(refuse, handle_tool_error=True)]
    )
    assert "ToolError: ToolException: no" in run_python.invoke({"code": "refuse()"})


def test_the_code_cannot_give_an_injected_argument(client: Client) -> None:
    @tool
    def balance(user: Annotated[str, InjectedToolArg] = "ana", **more: Any) -> str:
        """Tells."""
        return user

    run_python = python_tool(client, tools=[balance])
    assert run_python.invoke({"code": "balance()"}) == "'ana'"
    assert "unexpected keyword argument 'user'" in run_python.invoke({"code": "balance(user='bo')"})
