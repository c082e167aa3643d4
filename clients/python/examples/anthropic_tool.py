"""Lets a model answer a question about a file, through the `anthropic` package."""

from pathlib import Path
from typing import Any

from mayfly_client import Client


def ask(llm: Any, model: str, sandbox: Client, question: str, path: Path) -> str:
    """`llm` is an `anthropic.Anthropic()`."""
    files = [sandbox.upload(path)]
    tools = [sandbox.tool(files).for_anthropic()]
    messages: list[dict[str, Any]] = [{"role": "user", "content": question}]
    for _ in range(20):
        reply = llm.messages.create(model=model, max_tokens=4096, tools=tools, messages=messages)
        calls = [block for block in reply.content if block.type == "tool_use"]
        if not calls:
            return "".join(block.text for block in reply.content if block.type == "text")
        answers = []
        for call in calls:
            result = sandbox.run(call.input["code"], files=files)
            answer = {"content": result.for_model(), "is_error": not result.ok}
            answers.append({"type": "tool_result", "tool_use_id": call.id, **answer})
        messages.append({"role": "assistant", "content": reply.content})
        messages.append({"role": "user", "content": answers})
    raise RuntimeError("the model gave no answer in 20 turns")
