"""Lets a model answer a question about a file, through the `openai` package."""

import json
import uuid
from pathlib import Path
from typing import Any

from mayfly_client import Client

MAX_TURNS = 20


def ask(llm: Any, model: str, sandbox: Client, question: str, path: Path) -> str:
    """`llm` is an `openai.OpenAI()`."""
    # Each question has a notebook of its own, in which the model builds on its earlier calls.
    notebook = f"question-{uuid.uuid4()}"
    tool = sandbox.tool([sandbox.upload(path)], notebook=notebook)
    tools = [tool.for_openai()]
    messages: list[Any] = [{"role": "user", "content": question}]

    def answer(call: Any) -> dict[str, Any]:
        code = json.loads(call.function.arguments)["code"]
        result = sandbox.run(code, **tool.options)
        return {"role": "tool", "tool_call_id": call.id, "content": result.for_model()}

    try:
        for _ in range(MAX_TURNS):
            reply = llm.chat.completions.create(model=model, tools=tools, messages=messages)
            message = reply.choices[0].message
            if not message.tool_calls:
                return str(message.content)
            messages.append(message)
            messages.extend(answer(call) for call in message.tool_calls)
        raise RuntimeError(f"the model gave no answer in {MAX_TURNS} turns")
    finally:
        sandbox.delete_notebook(notebook, missing_ok=True)
