"""The examples in the README and in docs/frameworks.md print what the pages show."""

import os
import re
import runpy
from pathlib import Path

import pytest
from conftest import MAYFLY, Server

ROOT = Path(__file__).parents[3]
EXAMPLE = re.compile(
    r"^```python.*\n((?:(?!```).*\n)*)```\n\n```text\n((?:(?!```).*\n)*)```", re.MULTILINE
)


@pytest.mark.parametrize("page", ["clients/python/README.md", "docs/frameworks.md"])
def test_examples(
    page: str,
    server: Server,
    tmp_path: Path,
    monkeypatch: pytest.MonkeyPatch,
    capsys: pytest.CaptureFixture[str],
) -> None:
    monkeypatch.setenv("MAYFLYCLIENT_URL", server.url)
    monkeypatch.setenv("MAYFLYCLIENT_KEY", server.key)
    monkeypatch.setenv("PATH", f"{Path(MAYFLY).parent}:{os.environ['PATH']}")
    monkeypatch.setenv("MAYFLY_GVISOR_HOST", server.environment["MAYFLY_GVISOR_HOST"])
    examples = EXAMPLE.findall((ROOT / page).read_text())
    assert len(examples) >= 2
    for number, (code, output) in enumerate(examples):
        script = tmp_path / f"example{number}.py"  # smolagents reads a tool's source
        script.write_text(code)
        runpy.run_path(str(script))
        assert capsys.readouterr().out == output
