"""E2B's SDK, unchanged."""

import asyncio
import io
import os
import time
from collections.abc import Iterator

import e2b
import pytest
from conftest import Server
from e2b_code_interpreter import AsyncSandbox, Sandbox

from mayfly_client import Client


@pytest.fixture(autouse=True)
def point_at_mayfly(server: Server, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("E2B_API_URL", server.url)
    monkeypatch.setenv("E2B_SANDBOX_URL", server.url)
    monkeypatch.setenv("E2B_API_KEY", server.key)


@pytest.fixture
def sandbox(point_at_mayfly: None) -> Iterator[Sandbox]:
    with Sandbox.create(envs={"CITY": "Oslo", "KIND": "sandbox"}) as sandbox:
        yield sandbox


def test_cells(sandbox: Sandbox) -> None:
    assert sandbox.run_code("x = 20").results == []
    second = sandbox.run_code("import sys; print('é\\x85😀'); print(1, file=sys.stderr); [x + 22]")
    assert (second.logs.stdout, second.logs.stderr) == (["é\x85😀\n"], ["1\n"])
    assert (second.text, second.results[0].json, second.execution_count) == ("[42]", [42], 2)
    assert sandbox.run_code("'text'").text == "text"

    error = sandbox.run_code("1 / 0").error
    assert (error.name, error.value) == ("ZeroDivisionError", "division by zero")
    assert "1 / 0" in error.traceback
    assert "socket" in sandbox.run_code("import socket").error.traceback


def test_output_comes_in_order_and_while_the_code_runs(sandbox: Sandbox) -> None:
    code = """
from IPython.display import HTML, Image, display
print("first")
display(HTML("<b>é</b>"), Image(b"\\x89PNG\\r\\n\\x1a\\n"), {"text/plain": "a"})
display({"text/csv": "a,b"}, raw=True)
print("last")
7"""
    seen = []
    sandbox.run_code(code, on_stdout=seen.append, on_result=seen.append)
    first, html, image, _, other, last, value = seen
    assert (first.line, html.html, last.line) == ("first\n", "<b>é</b>", "last\n")
    assert (image.png, other.extra) == ("iVBORw0KGgo=", {"text/csv": "a,b"})
    assert (html.is_main_result, value.is_main_result, value.text) == (False, True, "7")

    # Only the callback can end this cell.
    context = sandbox.create_code_context()
    endless = sandbox.run_code(
        "print(1)\nwhile True: pass",
        context=context,
        on_stdout=lambda _: sandbox.restart_code_context(context),
    )
    assert endless.error.name == "ContextRestarted"


def test_giving_up_ends_the_cell_and_keeps_what_came_before(sandbox: Sandbox) -> None:
    sandbox.run_code("x = 1")
    with pytest.raises(e2b.TimeoutException):
        sandbox.run_code("x = 2\nwhile True: pass", timeout=0.5)
    assert sandbox.run_code("x").text == "1"


def test_environment_variables(sandbox: Sandbox) -> None:
    read = "import os; os.environ['CITY'] + ' ' + os.environ['KIND']"
    assert sandbox.run_code(read, envs={"KIND": "cell"}).text == "Oslo cell"
    assert sandbox.run_code(read).text == "Oslo sandbox"
    with pytest.raises(e2b.SandboxException, match="cannot be the name"):
        Sandbox.create(envs={"A=B": ""})


def test_contexts_have_their_own_variables_and_the_same_files(sandbox: Sandbox) -> None:
    context = sandbox.create_code_context(cwd="/home/user/work")
    sandbox.run_code("x = 1; open('/home/user/work/a', 'w').write('shared')")
    assert sandbox.run_code("x", context=context).error.name == "NameError"
    assert sandbox.run_code("y = open('a').read(); y", context=context).text == "shared"

    default, listed = sandbox.list_code_contexts()
    assert (default.cwd, listed.id, listed.cwd) == ("/home/user", context.id, "/home/user/work")
    sandbox.restart_code_context(default)
    assert sandbox.run_code("x").error.name == "NameError"
    assert sandbox.run_code("y", context=context).text == "shared"
    sandbox.remove_code_context(context)
    with pytest.raises(e2b.NotFoundException):
        sandbox.run_code("y", context=context)
    assert sandbox.files.read("work/a") == "shared"


def test_files_go_in_and_come_out(sandbox: Sandbox) -> None:
    big = bytes(range(256)) * 4000
    odd = 'a "b"\\ é&?#%.txt'
    assert sandbox.files.write("/home/user/in/big", big).path == "/home/user/in/big"
    sandbox.files.write("packed", io.BytesIO(big), gzip=True)
    sandbox.files.write_files([{"path": f"in/{odd}", "data": "é"}, {"path": "empty", "data": ""}])
    assert sandbox.files.read(f"~/in/{odd}") == "é"

    code = """
import os
assert open("/home/user/in/big", "rb").read() == open("packed", "rb").read()
os.rename("packed", "out"); os.remove("in/big")
os.path.abspath("out")"""
    path = sandbox.run_code(code).text
    assert sandbox.files.read(path, format="bytes") == big
    listed = [(entry.path, entry.size) for entry in sandbox.files.list(".", depth=2)]
    names = [("empty", 0), ("in", 0), (f"in/{odd}", 2), ("out", len(big))]
    assert listed == [(f"/home/user/{name}", size) for name, size in names]
    assert len(sandbox.files.list("/home/user")) == 3

    lost = sandbox.run_code("open('a.so', 'w').close()")
    assert "was not kept" in lost.logs.stderr[0]


def test_folders(sandbox: Sandbox) -> None:
    files = sandbox.files
    assert files.make_dir("a/b") and not files.make_dir("a")
    files.write("a/c/file", "text")
    written = files.get_info("a/c/file").modified_time
    assert files.rename("a", "z/y").type == e2b.FileType.DIR
    assert files.get_info("z/y/c/file").modified_time == written
    files.remove("z/y/c/file")
    assert sandbox.run_code("import os; sorted(os.listdir('z/y'))").results[0].json == ["b", "c"]

    files.remove("z")
    assert not files.exists("z/y") and files.list(".") == []
    for call in (files.read, files.list, lambda path: files.rename(path, "b")):
        with pytest.raises(e2b.FileNotFoundException):
            call("z")
    with pytest.raises(e2b.InvalidArgumentException, match="outside /home/user"):
        files.write("/tmp/a", "")


def test_a_sandboxs_life(server: Server, monkeypatch: pytest.MonkeyPatch) -> None:
    key = server.command("keys", "create", "lives")
    monkeypatch.setenv("E2B_API_KEY", key)
    metadata = {"a b&c": "d=é+%20"}
    first = Sandbox.create(timeout=1000, metadata=metadata, idempotency_key="one")
    assert Sandbox.create(idempotency_key="one").sandbox_id == first.sandbox_id
    second = Sandbox.create()
    first.run_code("x = 1")
    assert Sandbox.connect(first.sandbox_id, timeout=10).run_code("x").text == "1"
    info = first.get_info()
    assert info.metadata == metadata and (info.end_at - info.started_at).total_seconds() >= 1000

    pages = Sandbox.list(limit=1)
    ids = [[found.sandbox_id for found in pages.next_items()] for _ in range(2)]
    assert ids == [[second.sandbox_id], [first.sandbox_id]] and not pages.has_next
    found = Sandbox.list(e2b.SandboxQuery(metadata=metadata)).next_items()
    assert [each.sandbox_id for each in found] == [first.sandbox_id]
    assert Sandbox.list(e2b.SandboxQuery(state=[e2b.SandboxState.PAUSED])).next_items() == []

    assert first.is_running() and first.kill() and not first.kill()
    assert Client(server.url, key).notebooks() == []
    second.set_timeout(1)
    while second.is_running():
        time.sleep(0.1)
    with pytest.raises(e2b.TimeoutException, match="was not found"):
        second.run_code("1")
    with pytest.raises(e2b.SandboxNotRunningException):
        second.files.list(".")
    with pytest.raises(e2b.SandboxNotFoundException):
        Sandbox.connect(second.sandbox_id)


def test_the_rest_says_that_it_is_not_offered(sandbox: Sandbox) -> None:
    for call in (
        lambda: sandbox.commands.run("ls"),
        lambda: sandbox.commands.list(),
        lambda: sandbox.pty.create(e2b.PtySize(24, 80)),
        lambda: sandbox.files.watch_dir("."),
        lambda: sandbox.run_code("ls", language="bash"),
        lambda: sandbox.create_code_context(language="r"),
        lambda: sandbox.pause(),
        lambda: sandbox.get_metrics(),
        lambda: sandbox.create_snapshot(),
        lambda: Sandbox.create(lifecycle={"on_timeout": "pause"}),
    ):
        with pytest.raises(e2b.SandboxException, match="mayfly does not offer"):
            call()


@pytest.mark.skipif("TESTED_DATA" not in os.environ, reason='"make test-data" runs it')
def test_with_the_data_runtime(sandbox: Sandbox) -> None:
    sandbox.files.write("a.csv", "city,n\nOslo,1\nRome,3\n")
    table = sandbox.run_code("import pandas as pd; df = pd.read_csv('/home/user/a.csv'); df")
    assert table.results[0].data == {"city": ["Oslo", "Rome"], "n": [1, 3]}
    assert "<table" in table.results[0].html

    code = """
import matplotlib.pyplot as plt
_, axes = plt.subplots(1, 6)
axes[0].plot(df.city, df.n)
axes[1].scatter(df.n, df.n)
axes[2].bar(df.city, df.n)
axes[3].pie(df.n, labels=df.city)
axes[4].boxplot(df.n)
axes[5].imshow([[1]])
plt.show()"""
    (figure,) = sandbox.run_code(code).results
    assert figure.png.startswith("iVBOR")
    line, scatter, bar, pie, box, other = figure.chart.elements
    assert line.elements[0].points == [("Oslo", 1), ("Rome", 3)]
    assert (scatter.type, other.type) == ("scatter", "unknown")
    assert (bar.elements[1].value, pie.elements[1].angle, box.elements[0].median) == (3, 270, 2)


def test_async() -> None:
    async def use() -> None:
        async with await AsyncSandbox.create() as sandbox:
            await asyncio.gather(*(sandbox.files.write(f"{n}", "ab") for n in range(10)))
            contexts = [await sandbox.create_code_context() for _ in range(3)]
            writes = [
                sandbox.run_code(f"open('out{n}', 'w').write('c')", context=context)
                for n, context in enumerate(contexts)
            ]
            await asyncio.gather(*writes)
            assert sum(entry.size for entry in await sandbox.files.list(".")) == 23

    asyncio.run(use())
