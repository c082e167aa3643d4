"""Lets a model answer a question about a file, through the `openai` package."""

import json
from pathlib import Path
from typing import Any

from mayfly_client import Client


def ask(llm: Any, model: str, sandbox: Client, question: str, path: Path) -> str:
    """`llm` is an `openai.OpenAI()`."""
    files = [sandbox.upload(path)]
    tools = [sandbox.tool(files).for_openai()]
    messages: list[Any] = [{"role": "user", "content": question}]
    for _ in range(20):
        reply = llm.chat.completions.create(model=model, tools=tools, messages=messages)
        message = reply.choices[0].message
        if not message.tool_calls:
            return str(message.content)
        messages.append(message)
        for call in message.tool_calls:
            result = sandbox.run(json.loads(call.function.arguments)["code"], files=files)
            messages.append(
                {"role": "tool", "tool_call_id": call.id, "content": result.for_model()}
            )
    raise RuntimeError("the model gave no answer in 20 turns")
