from pathlib import Path

import pytest
from conftest import Server
from schemathesis.cli import schemathesis


def test_the_server_keeps_to_its_document(
    server: Server, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.chdir(tmp_path)
    key = server.command("keys", "create", "fuzzer", "--end-users", "--metrics")
    arguments = ["run", f"{server.url}/openapi.json", "--header", f"Authorization: Bearer {key}"]
    # A schema cannot say which names of files clash, so some requests that fit it are refused.
    arguments += ["--checks", "all", "--exclude-checks", "positive_data_acceptance"]
    arguments += ["--max-examples", "15", "--seed", "1", "--phases", "examples,coverage,fuzzing"]
    with pytest.raises(SystemExit) as ended:
        schemathesis.main(arguments)
    assert ended.value.code == 0
