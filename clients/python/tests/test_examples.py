"""The examples, with the providers' own packages. A scripted model stands in for theirs."""

import json
import runpy
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any

import anthropic
import jsonschema
import openai
import pytest
from conftest import SALES, serving

from mayfly_client import Client

EXAMPLES = Path(__file__).parents[1] / "examples"
PROVIDERS = {"anthropic": anthropic.Anthropic, "openai": openai.OpenAI}
COUNT_LINES = "len(open('sales.csv').readlines())"
LINES = len(SALES.read_text().splitlines())


def messages_reply(request: Any, arguments: dict[str, str] | None) -> Any:
    if arguments is None:
        last = request["messages"][-1]["content"]
        text = last if isinstance(last, str) else last[0]["content"]
        return {"content": [{"type": "text", "text": text}]}
    jsonschema.validate(arguments, request["tools"][0]["input_schema"])
    return {"content": [{"type": "tool_use", "id": "1", "name": "run_python", "input": arguments}]}


def completions_reply(request: Any, arguments: dict[str, str] | None) -> Any:
    message = {"role": "assistant", "content": request["messages"][-1]["content"]}
    if arguments is not None:
        jsonschema.validate(arguments, request["tools"][0]["function"]["parameters"])
        function = {"name": "run_python", "arguments": json.dumps(arguments)}
        message["tool_calls"] = [{"id": "1", "type": "function", "function": function}]
    return {"choices": [{"message": message}]}


def answer_of(client: Client, provider: str, programs: list[str]) -> str:
    """Ask a model that runs each of the programs, and then repeats what it was last told."""
    calls = iter([{"code": code} for code in programs])

    class Model(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            make_reply = messages_reply if "messages" in self.path else completions_reply
            reply = make_reply(request, next(calls, None))
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: application/json\r\n\r\n")
            self.wfile.write(json.dumps(reply).encode())

    ask = runpy.run_path(str(EXAMPLES / f"{provider}_tool.py"))["ask"]
    with serving(Model) as url:
        llm = PROVIDERS[provider](base_url=url, api_key="none")
        return str(ask(llm, "scripted", client, "How long?", SALES))


@pytest.mark.parametrize("provider", PROVIDERS)
def test_example(client: Client, provider: str) -> None:
    assert answer_of(client, provider, [COUNT_LINES]) == str(LINES)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_model_builds_on_its_earlier_calls(client: Client, provider: str) -> None:
    edit = f"before = {COUNT_LINES}\nwith open('sales.csv', 'a') as file: file.write('more\\n')"
    assert answer_of(client, provider, [edit, f"{COUNT_LINES} - before"]) == "1"
    assert client.notebooks() == []


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_model_that_runs_nothing(client: Client, provider: str) -> None:
    assert answer_of(client, provider, []) == "How long?"
