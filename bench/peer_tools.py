"""A peer whose code can call add: peer_tools.py eryx|Monty PACKAGES_DIR. See tools.go."""

import importlib
import json
import os
import sys
from collections.abc import Callable

MAX_CALLS = 1_000_000

# It takes code, and returns what was printed.
type Run = Callable[[str], str]


def add(a: int, b: int) -> int:
    return a + b


def eryx() -> Run:
    peer = importlib.import_module("eryx")

    def run(code: str) -> str:
        sandbox = peer.Sandbox(
            resource_limits=peer.ResourceLimits(max_callback_invocations=MAX_CALLS),
            callbacks=[{"name": "add", "fn": add}],
        )
        return str(sandbox.execute(code).stdout_text)

    return run


def monty() -> Run:
    peer = importlib.import_module("pydantic_monty")
    pool = peer.Monty(binary_path=os.path.join(sys.argv[2], "bin", "monty")).__enter__()

    def run(code: str) -> str:
        printed = peer.CollectString()
        with pool.checkout(limits={"max_suspensions": MAX_CALLS}) as session:
            session.feed_run(code, print_callback=printed, external_lookup={"add": add})
        return str(printed.output)

    return run


sys.path.insert(0, sys.argv[2])
chosen = {"eryx": eryx, "Monty": monty}[sys.argv[1]]()
for line in sys.stdin:
    print(json.dumps(chosen(json.loads(line))), flush=True)
