"""The executor, in a real CodeAgent. A scripted model stands in for a real one."""

import datetime
import os
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import PIL.Image
import pytest
from smolagents import ChatMessage, CodeAgent, FinalAnswerTool, Model, tool

from mayfly_client import Client, File
from mayfly_client.smolagents import MayflyExecutor


class Scripted(Model):
    def __init__(self, steps: list[str]) -> None:
        super().__init__()
        self.steps = iter(steps)

    def generate(self, messages: Any, **_: Any) -> ChatMessage:
        return ChatMessage(role="assistant", content=f"<code>\n{next(self.steps)}\n</code>")


def agent_of(client: Client, steps: list[str], tools: Any = (), **more: Any) -> CodeAgent:
    executor = MayflyExecutor(client, files=[File("a.txt", "given")], user="agent")
    return CodeAgent(list(tools), Scripted(steps), executor=executor, verbosity_level=-1, **more)


@tool
def price(item: str, count: int | None = None, notes: list[Any] | None = None) -> float:
    """Gives a price.

    Args:
        item: What to buy.
        count: How many.
        notes: Anything else.
    """
    return {"tea": 1.5}[item] * (count or 1)


def test_steps(client: Client) -> None:
    steps = [
        "def double(n): return 2 * n\ntotal = price('tea', count=count, notes=[1])\nprint(total)\n"
        "open('a.txt').read()",
        "print('before'); kept = price('tea', None); price('gold')",
        "price(1)",
        "import socket",
        "import sys; sys.exit(3)",
        "try:\n  final_answer((double(total), kept))\nexcept Exception:\n  pass\nprint('after')",
        "final_answer(answer=total)",
    ]
    with agent_of(client, steps, [price]) as agent:
        assert agent.run("Buy tea.", additional_args={"count": 2}) == (6.0, 1.5)
        first, failed, mistyped, denied, exited, last = agent.memory.steps[1:]
        assert first.observations == "Execution logs:\n3.0\nLast output from code snippet:\ngiven"
        assert failed.observations == "Execution logs:\nbefore\n"
        assert "ToolError: KeyError: 'gold'" in str(failed.error)
        assert "TypeError: price() got a wrong argument: item" in str(mistyped.error)
        assert "denied" in str(denied.error) and "3" in str(exited.error)
        assert "after" not in last.observations
        assert "data runtime" not in agent.python_executor.last_result.route.reason
        assert agent.run("Again.", reset=False) == 3.0
    assert client.notebooks(user="agent") == []


def test_values_keep_their_types(client: Client) -> None:
    value = {
        1: (datetime.date(2026, 1, 31), {Decimal("1.10")}),
        "tuple": [b"\xff", 2**70, float("inf")],
    }
    with agent_of(client, ["x = 1; final_answer(value)", "final_answer(x)"]) as agent:
        assert agent.run("", additional_args={"value": value}) == value
        assert agent.run("") == 1
        with pytest.raises(TypeError, match=r"the variable 'thing'.*type object"):
            agent.run("", additional_args={"thing": object()})
    with agent_of(client, []) as agent, pytest.raises(ValueError, match="name of a variable"):
        agent.run("", additional_args={"a] = [1]; [b": 1})


def test_a_final_answer_that_is_refused(client: Client) -> None:
    class OnlyEven(FinalAnswerTool):
        def forward(self, answer: Any) -> Any:
            if answer % 2:
                raise ValueError("it must be even")
            return answer * 10

    steps = ["final_answer(object())", "final_answer(1)", "final_answer(2)"]
    with agent_of(client, steps, [OnlyEven()]) as agent:
        assert agent.run("") == 20
        assert "cannot pass" in str(agent.memory.steps[1].error)
        assert "it must be even" in str(agent.memory.steps[2].error)


def test_a_managed_agent(client: Client) -> None:
    with (
        agent_of(client, ["final_answer(n + 1)"], name="helper", description="Helps.") as helper,
        agent_of(
            client,
            ["final_answer(helper(task='Add.', additional_args={'n': 41}))"],
            managed_agents=[helper],
        ) as agent,
    ):
        assert "42" in agent.run("")


@pytest.mark.skipif("TESTED_DATA" not in os.environ, reason='"make test-data" runs it')
def test_frames_and_images_with_the_data_runtime(client: Client) -> None:
    frame = pd.DataFrame(
        {"k": ["a", "b"], "at": pd.to_datetime(["2026-01-31", None]), "x": [0.5, np.nan]}
    ).set_index("k")
    given = {"frame": frame, "array": np.eye(2), "image": PIL.Image.new("RGB", (3, 2))}
    steps = [
        "frame['n'] = array.sum(0)",
        "final_answer([frame, frame.n, array, frame.n.sum(), image.rotate(90, expand=True)])",
    ]
    with agent_of(client, steps) as agent:
        back, column, array, total, image = agent.run("", additional_args=given)
    pd.testing.assert_frame_equal(back, frame.assign(n=1.0))
    pd.testing.assert_series_equal(column, back.n)
    assert (array.tolist(), total, image.size) == ([[1, 0], [0, 1]], 2, (2, 3))
