import asyncio
from datetime import datetime, timedelta, timezone

import pytest
from conftest import Server

from mayfly_client import APIError, AsyncClient, Client


def test_records(client: Client, server: Server) -> None:
    user = "a&limit=1 é"
    failed = client.run("a = 0\n1 / a", user=user)
    slow = client.run("while True: pass", timeout=0.02, user=user)

    record = client.record(failed.id)
    assert (record.user, record.error_type, record.error_line) == (
        f"app/{user}",
        "ZeroDivisionError",
        2,
    )
    assert abs(datetime.now(timezone.utc) - record.time) < timedelta(hours=1)

    newest = client.records(user=user, limit=1, since=timedelta(hours=1), egress=False)
    assert [(run.id, run.limit, run.limit_value) for run in newest.runs] == [
        (slow.id, "limits.timeout", "20ms")
    ]
    earlier = client.records(user=user, before=newest.before, since=record.time)
    assert (earlier.runs, earlier.before) == ([record], None)
    assert client.records(since=datetime.now() + timedelta(minutes=9)).runs == []

    async def ask() -> None:
        async with AsyncClient(server.url, server.key) as other:
            assert await other.record(failed.id) == record
            assert (await other.records(user=user, status="failed")).runs == [record]

    asyncio.run(ask())
    with pytest.raises(TypeError, match="staus"):
        client.records(staus="failed")  # type: ignore[call-arg]
    with pytest.raises(APIError, match="404") as refusal:
        client.record(failed.id, user="bo")
    assert (refusal.value.request_id or "").startswith("req-")
