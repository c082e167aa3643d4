import asyncio
from typing import Any

import pytest
from conftest import Server
from sandbox_fusion import RunCodeRequest, run_code, run_code_async


@pytest.mark.parametrize(
    ("fields", "want"),
    [
        ({"code": "print(input()); 5", "stdin": "a"}, ("Success", "Finished", 0, "a\n")),
        ({"code": "print(1); 1/0"}, ("Failed", "Finished", 1, "1\n")),
        ({"code": "exit(7)", "stdin": "unread"}, ("Failed", "Finished", 7, "")),
        ({"code": "while 1: 0", "run_timeout": 0.1}, ("Failed", "TimeLimitExceeded", None, "")),
    ],
)
def test_outcomes(server: Server, fields: dict[str, Any], want: tuple[object, ...]) -> None:
    reply = run_code(RunCodeRequest(language="python", **fields), server.url, max_attempts=1)
    run = reply.run_result
    assert (reply.status, run.status, run.return_code, run.stdout) == want


def test_files(server: Server) -> None:
    code = "open('b', 'w').write(open('in/a').read() * 3)"
    request = RunCodeRequest(
        language="python", code=code, files={"in/a": "YQ=="}, fetch_files=["b", "c"]
    )
    assert asyncio.run(run_code_async(request, server.url, max_attempts=1)).files == {"b": "YWFh"}
