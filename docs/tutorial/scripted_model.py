"""A stand-in for a language model, so that the tutorial runs with no API key.

It is not a model. It speaks just enough of Anthropic's Messages API to follow a script: it asks
for two fixed pieces of code to be run, and then puts the second one's result in a sentence.

    python scripted_model.py 127.0.0.1:8090
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

# The first query names a column that the file lacks, which is a mistake that models make.
SCRIPT = [
    'import mayfly\nmayfly.sql("SELECT region, sum(revenue) FROM sales GROUP BY 1")',
    'import mayfly\nmayfly.sql("SELECT region, sum(units * price) AS revenue FROM sales"\n'
    '           " GROUP BY 1 ORDER BY 2 DESC LIMIT 1")',
]


def next_block(messages: list[Any]) -> dict[str, Any]:
    """Return what the stand-in says next."""
    turn = sum(message["role"] == "assistant" for message in messages)
    if turn < len(SCRIPT):
        arguments = {"code": SCRIPT[turn]}
        return {"type": "tool_use", "id": f"call-{turn}", "name": "run_python", "input": arguments}

    table = messages[-1]["content"][0]["content"]
    region, revenue = table.splitlines()[-1].split()
    return {"type": "text", "text": f"{region} earned the most: {float(revenue):,.2f}."}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = {"role": "assistant", "content": [next_block(request["messages"])]}
        self.send_response_only(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())


if __name__ == "__main__":
    host, port = sys.argv[1].split(":")
    with HTTPServer((host, int(port)), Handler) as server:
        print(f"a scripted stand-in for a model is at http://{host}:{port}", flush=True)
        server.serve_forever()
