# What code can do with the tools in tools_harness_test.go. "calls" is all that reached
# the application, sorted.

# case: arguments by position and by name
# value: (3, 3, 11)
# calls: add{"a":1,"b":2} add{"a":10,"b":1} add{"b":2,"a":1}
add(1, 2), add(b=2, a=1), add(10, b=1)

# case: a tool is a function and a global
# value: ('add', 'Adds.', '(a, b=Ellipsis)', True, False, True)
import inspect

is_async = inspect.iscoroutinefunction
add.__name__, add.__doc__, str(inspect.signature(add)), "add" in globals(), is_async(add), is_async(meet)

# case: values pass whole both ways
# value: True
value = {"text": 'é"\n\\\u2028😀\0', "big": 2**70, "exact": 2**53 + 1, "half": 0.1, "list": [None, True]}
echo(value=value) == {"value": value}

# case: values that JSON lacks
# value: ['2026-01-31', '1.10', [1, 2], None, {'x': 1}, 1180591620717411303424]
import dataclasses, datetime, decimal

Point = dataclasses.make_dataclass("Point", ["x"])
values = [datetime.date(2026, 1, 31), decimal.Decimal("1.10"), {2, 1}, float("nan"), Point(1), 2**70]
echo(value=values)["value"]

# case: a value with no JSON form
# error: TypeError: echo() got an argument 'value' with no JSON form, at a value of type bytes
# calls: ""
echo(value=[1, b"bytes"])

# case: infinity
# error: TypeError: echo() got an argument 'value' with no JSON form, at a value of type float
echo(value=float("inf"))

# case: a list that contains itself
# error: TypeError: echo() got an argument 'value' with no JSON form
loop = []
loop.append(loop)
echo(value=loop)

# case: a lone surrogate
# error: TypeError: echo() got text with a lone surrogate
echo(value="\ud800")

# case: two keys that become one
# error: TypeError: echo() got an argument that cannot be passed
# calls: ""
echo(value={1: "a", "1": "b"})

# case: the wrong type
# error: TypeError: add() got a wrong argument: a: got string, want integer
# calls: ""
add("1", 2)

# case: a float that the schema takes and Go does not
# error: TypeError: add() got a wrong argument: a: got 1.0, want int
add(1.0)

# case: a missing argument
# error: TypeError: add() missing required argument 'a'; it is add(a, b=...)
# calls: ""
add(b=1)

# case: a misspelt keyword
# error: TypeError: search() got an unexpected keyword argument 'form'; it is search(from_, max_rows=...)
# calls: ""
search("x", form=1)

# case: too many arguments
# error: TypeError: add() takes at most 2 positional arguments (a, b) but 3 were given
add(1, 2, 3)

# case: an argument given twice
# error: TypeError: add() got multiple values for argument 'a'
add(1, a=2)

# case: names that Python cannot spell
# value: [{'from': 'x', 'max-rows': 2}, {'from': 'y'}]
[search(from_="x", max_rows=2), search(**{"from": "y"})]

# case: a failure can be caught, and has lost its secrets
# value: (True, True, False, 3)
import mayfly

try:
    fail()
except mayfly.ToolError as error:
    caught = error
isinstance(caught, RuntimeError), "no luck" in str(caught), "3141" in str(caught), add(1, 2)

# case: a failure that is not caught
# error: ToolError: no luck with
# traceback: mayfly.ToolError: no luck
fail()

# case: a panic
# error: ToolError: the tool crashed, and the application's log says why
crash()

# case: a nil slice is an empty list
# value: []
orders(0)

# case: calls under gather are pending together
# value: [1, 2, 3]
import asyncio


async def nested(n):
    return await asyncio.wait_for(meet(n, 3), 60)


await asyncio.gather(meet(1, 3), nested(2), asyncio.create_task(nested(3)))

# case: asyncio.run, with one call that fails
# value: [1, 'TypeError', 2]
import asyncio


async def main():
    return await asyncio.gather(meet(1, 2), meet("x", 2), meet(2, 2), return_exceptions=True)


[type(each).__name__ if isinstance(each, Exception) else each for each in asyncio.run(main())]

# case: a task that is cancelled makes no call
# calls: meet{"n":2,"of":1}
import asyncio

task = asyncio.create_task(meet(1, 1))
await asyncio.sleep(0)
task.cancel()
await meet(2, 1)

# case: a task that polls does not hold a call back
# value: 1
import asyncio

task = asyncio.create_task(meet(1, 1))
while not task.done():
    await asyncio.sleep(0)
task.result()

# case: too many calls at once
# error: ToolError: 9 calls at once are over the limit of 8 (tools.calls_at_once), so none was made
# calls: ""
import asyncio

await asyncio.gather(*(meet(n, 9) for n in range(9)))

# case: too many calls
# error: ToolError: the run would be over its limit of 20 calls (tools.calls)
# stdout: "19\n"
for n in range(100):
    add(n)
    if n >= 19:
        print(n)

# case: arguments that are too large
# error: ToolError: the arguments are over the limit of 1 MiB (tools.argument_bytes)
# calls: ""
echo(value="x" * 2**20)

# case: results that are too large in all
# error: ToolError: orders was called, but its result takes the run past its limit of 8 MiB in all
# stdout: "100000\n"
print(len(orders(100_000)))
orders(100_000)

# case: a large answer as a table
# value: {'n': 100000, 'total': 4999950000, 'customers': 7}
import mayfly

query = "select count(*) n, sum(id) total, count(distinct customer) customers from orders"
mayfly.sql(query, orders=orders(100_000))[0]

# case: records with gaps and nested values
# value: [{'a': 1, 'city': 'Oslo'}, {'a': None, 'city': None}]
import mayfly

records = [{"a": 1, "address": {"city": "Oslo"}}, {"b": 2}]
list(mayfly.sql("select a, address ->> 'city' city from records", records=records))

# case: a list that is not of records
# error: TypeError: ids[0] is not a dict but of type int
import mayfly

mayfly.sql("select * from ids", ids=[1, 2])

# case: an empty answer as a table
# error: ValueError: orders is an empty list, so it has no columns
import mayfly

mayfly.sql("select * from orders", orders=orders(0))

# case: a Table as an argument has all of its rows
# value: (500, {'id': 499})
import mayfly

rows = echo(value=mayfly.sql("select id from orders", orders=orders(500)))["value"]
len(rows), rows[-1]
