"""The examples, with the providers' own packages. A scripted model stands in for theirs."""

import json
import runpy
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

import anthropic
import jsonschema
import openai
import pytest
from conftest import SALES

from mayfly_client import Client

CALL = {"code": "len(open('sales.csv').readlines())"}


def messages(request: Any) -> Any:
    jsonschema.validate(CALL, request["tools"][0]["input_schema"])
    if len(request["messages"]) == 1:
        return {"content": [{"type": "tool_use", "id": "1", "name": "run_python", "input": CALL}]}
    return {"content": [{"type": "text", "text": request["messages"][-1]["content"][0]["content"]}]}


def completions(request: Any) -> Any:
    jsonschema.validate(CALL, request["tools"][0]["function"]["parameters"])
    message = {"role": "assistant", "content": request["messages"][-1]["content"]}
    if len(request["messages"]) == 1:
        function = {"name": "run_python", "arguments": json.dumps(CALL)}
        message["tool_calls"] = [{"id": "1", "type": "function", "function": function}]
    return {"choices": [{"message": message}]}


class Model(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = messages(request) if "messages" in self.path else completions(request)
        self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: application/json\r\n\r\n")
        self.wfile.write(json.dumps(reply).encode())


@pytest.fixture
def model() -> Iterator[str]:
    with HTTPServer(("127.0.0.1", 0), Model) as mock:
        threading.Thread(target=mock.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{mock.server_port}"
        mock.shutdown()


@pytest.mark.parametrize(
    ("name", "provider"), [("anthropic", anthropic.Anthropic), ("openai", openai.OpenAI)]
)
def test_example(client: Client, model: str, name: str, provider: Any) -> None:
    ask = runpy.run_path(str(Path(__file__).parents[1] / "examples" / f"{name}_tool.py"))["ask"]
    answer = ask(provider(base_url=model, api_key="none"), "scripted", client, "How long?", SALES)
    assert answer == str(len(SALES.read_text().splitlines()))
