"""Lets a model answer a question about a file, through the `anthropic` package."""

import uuid
from pathlib import Path
from typing import Any

from mayfly_client import Client

MAX_TURNS = 20


def ask(llm: Any, model: str, sandbox: Client, question: str, path: Path) -> str:
    """`llm` is an `anthropic.Anthropic()`."""
    # Each question has a notebook of its own, in which the model builds on its earlier calls.
    notebook = f"question-{uuid.uuid4()}"
    tool = sandbox.tool([sandbox.upload(path)], notebook=notebook)
    tools = [tool.for_anthropic()]
    messages: list[dict[str, Any]] = [{"role": "user", "content": question}]

    def answer(call: Any) -> dict[str, Any]:
        result = sandbox.run(call.input["code"], **tool.options)
        return {
            "type": "tool_result",
            "tool_use_id": call.id,
            "content": result.for_model(),
            "is_error": not result.ok,
        }

    try:
        for _ in range(MAX_TURNS):
            reply = llm.messages.create(
                model=model, max_tokens=4096, tools=tools, messages=messages
            )
            calls = [block for block in reply.content if block.type == "tool_use"]
            if not calls:
                return "".join(block.text for block in reply.content if block.type == "text")
            messages.append({"role": "assistant", "content": reply.content})
            messages.append({"role": "user", "content": [answer(call) for call in calls]})
        raise RuntimeError(f"the model gave no answer in {MAX_TURNS} turns")
    finally:
        sandbox.delete_notebook(notebook, missing_ok=True)
