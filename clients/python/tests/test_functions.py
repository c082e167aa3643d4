"""Ordinary functions as tools: their schemas, their arguments and their results."""

from __future__ import annotations

import collections
import dataclasses
import datetime
import enum
import functools
import sqlite3
import uuid
from collections.abc import Callable
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated, Any, Literal, Optional

import numpy as np
import pandas as pd
import pydantic
import pytest
from typing_extensions import NotRequired, TypedDict

from mayfly_client import Client, Function

if TYPE_CHECKING:
    from somewhere import Unknown


class Color(enum.Enum):
    RED = "red"
    BLUE = "blue"


class Filter(TypedDict):
    since: datetime.date
    color: NotRequired[Color]


@dataclasses.dataclass
class Order:
    total: Decimal
    parts: list[Order] = dataclasses.field(default_factory=list)


class Address(pydantic.BaseModel):
    city: str = pydantic.Field(min_length=2)


class Customer(pydantic.BaseModel):
    joined: datetime.date
    address: Address


def taking(annotation: object, seen: list[Any]) -> Callable[[Any], None]:
    def take(value: Any) -> None:
        seen.append(value)

    take.__annotations__["value"] = annotation
    return take


DAY = datetime.date(2026, 1, 31)
OSLO = Customer(joined=DAY, address=Address(city="Oslo"))
ARGUMENTS = [
    (int, "2.0", 2),
    (int, "2**70", 2**70),
    (float, "2", 2.0),
    (float | int, "2**53 + 1", 2**53 + 1),
    (Optional[Color], "'red'", Color.RED),  # noqa: UP045
    (Color | None, "None", None),
    (Literal[1, True], "True", True),
    (datetime.date | str, "'soon'", "soon"),
    (
        datetime.datetime,
        "'2026-01-31T01:02Z'",
        datetime.datetime(2026, 1, 31, 1, 2, tzinfo=datetime.timezone.utc),
    ),
    (uuid.UUID, "'0' * 32", uuid.UUID(int=0)),
    (Decimal, "0.1", Decimal("0.1")),
    (dict[int, list[datetime.date]], "{1: ['2026-01-31']}", {1: [DAY]}),
    (tuple[str, Color], "('a', 'blue')", ("a", Color.BLUE)),
    (tuple[int, ...], "range(2)", (0, 1)),
    (set[int], "{1}", {1}),
    (Filter, "{'since': '2026-01-31'}", {"since": DAY}),
    (
        Order,
        "{'total': '1.10', 'parts': [{'total': 2}]}",
        Order(Decimal("1.10"), [Order(Decimal(2))]),
    ),
    (list[Customer], "[{'joined': '2026-01-31', 'address': {'city': 'Oslo'}}]", [OSLO]),
    (pd.DataFrame, "[{'a': 1}, {'a': 2}]", pd.DataFrame({"a": [1, 2]})),
]


@pytest.mark.parametrize(("annotation", "code", "expected"), ARGUMENTS)
def test_arguments(client: Client, annotation: object, code: str, expected: object) -> None:
    seen: list[Any] = []
    result = client.run(f"take({code})", tools=[taking(annotation, seen)])
    assert result.ok, result.for_model()
    assert repr(seen) == repr([expected])


@pytest.mark.parametrize(
    ("annotation", "code", "kind", "words"),
    [
        (int, "'1'", "TypeError", "want integer"),
        (Color, "'green'", "TypeError", "red"),
        (Filter, "{}", "TypeError", "since"),
        (Order, "{'total': 1, 'totl': 1}", "TypeError", "totl"),
        (Customer, "{'joined': '2026-01-31', 'address': {'city': ''}}", "TypeError", "city"),
        (Annotated[int, pydantic.Field(ge=1)], "0", "TypeError", "value"),
        (datetime.date, "'soon'", "ToolError", "take() got a wrong argument: value: Invalid iso"),
        (Decimal, "'much'", "ToolError", "'much' is not a number"),
    ],
)
def test_wrong_arguments(
    client: Client, annotation: object, code: str, kind: str, words: str
) -> None:
    seen: list[Any] = []
    error = client.run(f"take({code})", tools=[taking(annotation, seen)]).error
    assert error and error.type == kind and words in error.message
    assert seen == []


def database_rows(query: str) -> list[sqlite3.Row]:
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    rows = database.execute(query).fetchall()
    database.close()
    return rows


FRAME = pd.DataFrame(
    {"k": ["a", "b"], "n": [2**60, 1], "x": [0.5, None], "at": [pd.Timestamp(DAY), None]}
)
RESULTS = [
    (
        Order(Decimal("1.10"), [Order(Decimal(2**70))]),
        {"total": 1.1, "parts": [{"total": 2**70, "parts": []}]},
    ),
    ({DAY: Color.RED, 1: (1, {2})}, {"2026-01-31": "red", "1": [1, [2]]}),
    ([float("nan"), -float("inf"), '\\"Infinity'], [None, -float("inf"), '\\"Infinity']),
    ("é\n\0😀\ud800", "é\n\0😀\ud800"),
    (collections.namedtuple("Point", "x")(1), {"x": 1}),
    (database_rows("select 1 a"), [{"a": 1}]),
    (OSLO, {"joined": "2026-01-31", "address": {"city": "Oslo"}}),
    ([np.int8(1), np.float32("nan"), np.True_, np.eye(1)], [1, None, True, [[1.0]]]),
    (np.array([DAY, None], "datetime64[ns]"), ["2026-01-31T00:00:00", None]),
    (
        FRAME,
        [
            {"k": "a", "n": 2**60, "x": 0.5, "at": "2026-01-31T00:00:00"},
            {"k": "b", "n": 1, "x": None, "at": None},
        ],
    ),
    (FRAME.groupby("k")[["n"]].sum(), [{"k": "a", "n": 2**60}, {"k": "b", "n": 1}]),
    (FRAME.groupby("k").size(), {"a": 1, "b": 1}),
    (pd.Series([1, None], dtype="Int64"), [1, None]),
]


@pytest.mark.parametrize("number", range(len(RESULTS)))
def test_results(client: Client, number: int) -> None:
    value, expected = RESULTS[number]
    assert (
        client.run("print(ascii(get()))", tools={"get": lambda: value}).stdout == f"{expected!a}\n"
    )


LOOP: list[Any] = []
LOOP.append(LOOP)


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ([b"bytes"], "of type bytes"),
        (object(), "of type object"),
        (LOOP, "contains itself"),
        ({1: "a", "1": "b"}, "two keys"),
        (database_rows("select 1 a, 2 a"), "the same name"),
        (FRAME[["n", "n"]], "the same name"),
    ],
)
def test_results_with_no_json_form(client: Client, value: object, words: str) -> None:
    error = client.run("get()", tools={"get": lambda: value}).error
    assert error and error.type == "ToolError" and words in error.message


def test_100_000_rows(client: Client) -> None:
    frame = pd.DataFrame({"id": range(100_000), "name": "é", "share": np.nan})
    code = "import mayfly; mayfly.sql('select sum(id) s, count(share) n from t', t=rows())[0]"
    result = client.run(code, tools={"rows": lambda: frame})
    assert result.value and result.value.json == {"s": 4999950000, "n": 0}


def test_stubs(client: Client) -> None:
    async def find(where: Filter, limit: Annotated[int, "At most this many."] = 10) -> list[Order]:
        """Finds orders.

        Args:
            where (dict): Which orders,
                and since when.
        """
        return []

    def customer(name: str, color: Color = None) -> Customer:  # type: ignore[assignment]
        return OSLO

    def unknown() -> Unknown: ...

    stubs = client.stubs([find, customer, unknown])
    print(stubs)
    compile(stubs, "stubs", "exec")
    for expected in [
        "async def find(where: Filter, limit: int = 10) -> list[Order]:",
        "Finds orders.\n\n    Args:\n        where: Which orders, and since when.\n",
        "limit: At most this many.",
        'color: NotRequired[Literal["red", "blue"]]',
        "class Order(TypedDict):\n    total: float\n",
        'def customer(name: str, color: Literal["red", "blue"] | None = None) -> Customer:',
        "address: Address\n",
        "def unknown() -> Any:",
    ]:
        assert expected in stubs
    assert client.tool(tools=[find, customer, unknown]).description.endswith(stubs)


@pytest.mark.parametrize(
    ("docstring", "description", "about"),
    [
        (
            "Adds.\n\nArgs:\n  a: The\n    first.\n\nRaises:\n  No.",
            "Adds.\n\nRaises:\n  No.",
            "The first.",
        ),
        (
            "Adds.\n\nParameters\n---\na : int\n  The first.\n\nNotes\n---\nNo.",
            "Adds.\n\nNotes\n---\nNo.",
            "The first.",
        ),
        (
            "Adds.\n\n:param int a: The\n  first.\n:type a: int\n:return: It.",
            "Adds.\n\n:return: It.",
            "The first.",
        ),
        ("Adds.\n\nArgs:\n  Any number.", "Adds.\n\nArgs:\n  Any number.", None),
    ],
)
def test_docstrings(docstring: str, description: str, about: str | None) -> None:
    def add(a: int) -> None: ...

    add.__doc__ = docstring
    function = Function(add)
    assert function.description == description
    assert (
        function.parameters and function.parameters["properties"]["a"].get("description") == about
    )


def test_kinds_of_function(client: Client) -> None:
    class Shop:
        def price(self, item: str, /, count: int = 2, *, tax: float = 0) -> list[Any]:
            return [item, count, tax]

        def __call__(self, day: datetime.date, **colors: Color) -> str:
            return f"{day.year} {colors}"

    schema = {"type": "object", "properties": {"n": {"type": "integer"}}}
    explicit = Function(lambda **given: given, parameters=schema, name="explicit", awaited=True)
    tools = {"price": functools.cache(Shop().price), "shop": Shop(), "renamed": explicit}
    result = client.run(
        "price('a', tax=1), shop('2026-01-31', x='red'), await renamed(1)", tools=tools
    )
    assert result.value and result.value.json == [
        ["a", 2, 1.0],
        "2026 {'x': <Color.RED: 'red'>}",
        {"n": 1},
    ]


def test_the_code_cannot_change_what_partial_has_fixed(client: Client) -> None:
    def orders(user: str, **more: str) -> str:
        return user

    tools = [functools.partial(orders, user="ana")]
    assert "ana" not in client.stubs(tools)
    assert client.run("print(orders())", tools=tools).stdout == "ana\n"
    error = client.run("orders(user='bo')", tools=tools).error
    assert error and "user is not expected" in error.message


def test_mistakes(client: Client) -> None:
    def query(database: sqlite3.Connection) -> None: ...

    def hidden(value: Unknown) -> None: ...

    mistakes: list[tuple[Any, str]] = [
        ([query], "'database' of query.*Connection has no JSON form"),
        ([hidden], "'value' of hidden.*Unknown"),
        ({"total": lambda *numbers: 0}, r"takes \*numbers"),
        ([lambda: 1], "has no name"),
        (["name"], "must be a function"),
        (query, "must be a list"),
        ([database_rows, database_rows], "two tools"),
        ([Function(name="absent")], "only for start"),
    ]
    for tools, words in mistakes:
        with pytest.raises((TypeError, ValueError), match=words):
            client.run("", tools=tools)
