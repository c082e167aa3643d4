"""Calls each method of the released client. The arguments are a server's URL and a key."""

import asyncio
import sys

from mayfly_client import APIError, AsyncClient, Client, File

url, key = sys.argv[1:]


def use_runs(client: Client) -> None:
    result = client.run(
        "print(input(), open('a').read()); 6 * 7",
        files=[File("a", b"A")],
        stdin="typed",
        engine="wasm",
        timeout=20,
        memory=256 << 20,
    )
    assert (result.status, result.stdout, result.value.text) == ("success", "typed A\n", "42"), result
    assert "42" in result.for_model()
    assert client.run("1 / 0").error.type == "ZeroDivisionError"

    events = list(client.stream("print('streamed')"))
    assert "".join(event.text for event in events[:-1]) == "streamed\n", events
    assert events[-1].result.status == "success", events

    assert client.explain("import subprocess").verdict == "denied"
    assert client.engines().engines[0].name == "wasm"
    assert client.tool().for_anthropic()["input_schema"]["required"] == ["code"]


def use_files(client: Client) -> None:
    upload = client.upload(b"a,b\n1,2\n", "t.csv", user="ana")
    assert client.files(user="ana") == [upload]
    assert client.file(upload, user="ana").size == 8
    assert client.download(upload, user="ana") == b"a,b\n1,2\n"
    assert client.describe(upload, user="ana")["rows"] == 1
    assert client.run("len(open('t.csv').read())", files=[upload], user="ana").value.text == "8"

    client.delete(upload, user="ana")
    try:
        client.file(upload, user="ana")
    except APIError as error:
        assert (error.status, error.type) == (404, "NotFound"), error
    else:
        raise AssertionError("the file is still there")


def use_notebooks(client: Client) -> None:
    client.run("x = 1", notebook="n")
    assert client.run("x = 2", notebook="n").notebook.step == 2
    assert [notebook["name"] for notebook in client.notebooks()] == ["n"]

    client.roll_back("n", 2)
    assert len(client.notebook("n")["steps"]) == 1
    assert client.run("x", notebook="n").value.text == "1"

    client.delete_notebook("n")
    assert client.notebooks() == []


async def use_async_client() -> None:
    async with AsyncClient(url, key=key) as client:
        result = await client.run("6 * 7")
        assert result.value.text == "42", result


with Client(url, key=key) as blocking:
    use_runs(blocking)
    use_files(blocking)
    use_notebooks(blocking)
asyncio.run(use_async_client())
