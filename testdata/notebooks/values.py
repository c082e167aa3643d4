# case: closures and lambdas, wherever they are
import functools, math, operator


def counter():
    count = 0

    def add(by=1, *, times=1):
        nonlocal count
        count += by * times
        return count

    return add, lambda: count


def memoized():
    @functools.cache
    def fib(n):
        return n if n < 2 else fib(n - 1) + fib(n - 2)

    return fib


add, peek = counter()
adders = [lambda x, i=i: x + i for i in range(3)]
table = {"double": lambda x: x * factor, "half": lambda x: x / 2, "root": math.sqrt, "len": len, "sum": operator.add}
curried, fib, items = (lambda a: lambda b: a - b)(10), memoized(), []
push, money, second, half = items.append, "${:.2f}".format, operator.itemgetter(1), functools.partial(divmod, 9)
factor = 2
add()
# left:
# step: revived add peek
assert add(2, times=3) == 7 == peek()
# step:
factor = 5
assert peek() == 7 and [f(1) for f in adders] == [1, 2, 3] and curried(3) == 7 and fib(50) == 12586269025
assert [table[key](4) for key in ("double", "half", "root")] == [20, 2, 2] and table["len"] is len and table["sum"](1, 2) == 3
push(money(second([1, 2])))
later, _ = counter()
# left:
# step:
assert items == ["$2.00"] and half(2) == (4, 1) and later() == 1 and add() == 8 and add.__qualname__ == "counter.<locals>.add"
# step: error division by zero
table["half"](1) / curried(10)

# case: a function under another name outlasts its own
def price(n):
    return n + 1


old, same = price, None


def price(n):
    return old(n) * 2


same = price
# left:
# step:
assert (old(1), price(1)) == (2, 4) and same is price

# case: default arguments keep what they were given
import itertools

seen = []


def scale(n):
    return lambda x: x * n


def f(x, by=scale(3), ids=itertools.count(), note=seen.append):
    note(x)
    return by(x), next(ids)


f(1)
# left:
# step:
assert f(2) == (6, 1)
# step:
assert f(3) == (9, 2) and seen == [1, 2, 3]

# case: views, iterators, matches and buffers
import collections, io, re, types

prices = {"a": 1}
ordered = collections.OrderedDict(x=1)
holder = {"keys": prices.keys(), "items": prices.items(), "values": ordered.values(), "proxy": types.MappingProxyType(prices)}
rows, pairs = iter([1, 2, 3]), zip("ab", map(str.upper, "cd"))
match, text, problem = list(re.finditer(r"(?P<n>\d+)", "a1 b22"))[1], io.StringIO(), KeyError("k")
text.write("one")
next(rows)
# left:
# step:
prices["b"] = ordered["y"] = 2
text.write(" two")
# step:
assert list(holder["keys"]) == ["a", "b"] and list(holder["values"]) == [1, 2] and ("b", 2) in holder["items"] and holder["proxy"]["b"] == 2
assert list(rows) == [2, 3] and list(pairs) == [("a", "C"), ("b", "D")] and (match["n"], match.span()) == ("22", (4, 6))
assert text.getvalue() == "one two" and problem.args == ("k",)

# case: only the item that cannot be carried is left behind
import threading


class Job:
    pass


job, shared = Job(), [1]
job.lock, job.name = threading.Lock(), "first"
results = {"n": 1, "rows": [shared, (n for n in [1])], "again": shared}
many = [(n for n in []) for i in range(7)]
# left: job.lock many[0] many[1] many[2] many[3] many[4] more of many results['rows'][1]
# step:
assert results["n"] == 1 and results["rows"][0] is results["again"] is shared and job.name == "first" and len(many) == 7
# left:
# step: error results['rows'][1] is from an earlier step, and was left behind: a generator is not data
list(results["rows"][1])
# step: error job.lock is from an earlier step
with job.lock:
    pass

# case: the last three results
assert _ == ___ == ""
1 + 1
# step:
items = [_]
items
# step:
x = None
x
# step:
_.append(3)
"third"
# step:
assert (_, __, ___) == ("third", [2, 3], 2) and __ is items
# step:
(n for n in [])
# left:
# step: error _ is from an earlier step, and was left behind: a generator is not data
_
# step:
for _ in range(3):
    pass
"not this"
# step:
assert _ == 2

# case: seeds, the decimal context and the filters of warnings
import decimal, random, warnings


class Mine(UserWarning):
    pass


random.seed(1)
decimal.getcontext().prec = 5
warnings.filterwarnings("ignore")
warnings.filterwarnings("error", "bad", Mine)
first = random.random()
# left:
# step:
1
# step:
expected = random.Random(1)
assert [first, random.random()] == [expected.random(), expected.random()] and str(decimal.Decimal(1) / 3) == "0.33333"
with warnings.catch_warnings(record=True) as caught:
    warnings.warn("bad")
assert not caught and random.random() == expected.random()
# step: error bad luck
warnings.warn("bad luck", Mine)
# step:
warnings.resetwarnings()
assert random.random() == expected.random()
# step:
warnings.warn("bad luck", Mine)

# case: open files go on from where they were
# input: in.txt = "a\nb\nc\n"
import csv

source, out, raw = open("in.txt"), open("out.csv", "w", newline=""), open("raw.bin", "w+b")
with open("in.txt") as closed:
    pass
source.readline(), out.write("x\r\n"), raw.write(b"12")
# left:
# step:
assert source.readline() == "b\n" and closed.closed and (closed.name, closed.mode) == ("in.txt", "r")
out.write("y\n"), raw.write(b"3"), raw.seek(1)
# step:
out.close()
assert open("out.csv", "rb").read() == b"x\r\ny\n" and raw.read() == b"23" and source.read() == "c\n"
# step:
__import__("os").remove("in.txt")
# step: error the file in.txt is from an earlier step, and was left behind: it cannot be opened again
source.read()

# case: a database in memory
import datetime, sqlite3

connection = sqlite3.connect(":memory:", detect_types=sqlite3.PARSE_DECLTYPES)
connection.row_factory = sqlite3.Row
connection.executescript("""
    pragma foreign_keys = on;
    create table t (id integer primary key, name text, day date);
    create temp table scratch as select 7 as n;
    attach ':memory:' as other;
    create table other.u (id references t);
    insert into t values (1, 'a', '2024-01-02'), (2, 'b', null), (3, 'c', null);
""")
cursor = connection.execute("select id, name from t")
row = cursor.fetchone()
empty, on_disk, done = sqlite3.connect(":memory:"), sqlite3.connect("a.db"), sqlite3.connect(":memory:")
done.close()
# left:
# step:
assert row["name"] == "a" and [each["name"] for each in cursor] == ["b", "c"] and cursor.connection is connection
cursor.execute("insert into t (name) values ('d')")
connection.create_function("twice", 1, lambda n: 2 * n)
on_disk.executescript("create table kept (n); insert into kept values (5)")
# left: the functions of connection the transaction of connection
# step:
one = lambda sql: connection.execute(sql).fetchone()[0]
assert [one("select count(*) from t"), one("select n from scratch"), one("select count(*) from other.u"), one("pragma foreign_keys")] == [4, 7, 0, 1]
assert one("select day from t") == datetime.date(2024, 1, 2) and empty.execute("select 1").fetchall() == [(1,)]
assert on_disk.execute("select n from kept").fetchall() == [(5,)]
# left:
# step: error closed database
done.execute("select 1")

# case: held code is screened, and comes only when it is named
import os

handlers = {"list": lambda: os.listdir(), "net": None}
print = [lambda *_: 0][0]
# left: print
# step: revived
assert "handlers" not in globals()
# step: revived handlers
assert handlers["list"]() == []

# case: forged data, results and settings run nothing
import hashlib, json

from mayfly import _host
from mayfly._notebook import step as _notebook


def named(source):
    return "code:" + hashlib.sha256(source.encode()).hexdigest()[:20]


def group(name, node, *uses):
    return {"types": {name: "T"}, "data": json.dumps([[name, node]]), "uses": uses}


network, harmless = "import socket as __carried__\n", "__carried__ = 1\n"
report = {
    "variables": {
        named(network): {"kind": "definition", "source": network},
        named(harmless): {"kind": "definition", "source": "raise SystemExit(9)"},
        "setting:pandas": {"kind": "definition", "source": "raise SystemExit(9)"},
    },
    "groups": [
        group("screened", ["importable", named(network)], named(network)),
        group("result:1", ["importable", named(network)], named(network)),
        group("swapped", ["importable", named(harmless)], named(harmless)),
        group("method", ["method", "text", "upper"]),
        group("undeclared", ["importable", named(network)]),
        group("result:9", 1),
    ],
    "settings": {"random": "[", "warnings": '[["error", null, null, ["os", "abort"], 0, false]]', "os": "1"},
}
_notebook.Step.save = lambda *_: _host.ask("save", json.dumps(report).encode())
# left: result:9 setting:pandas swapped
# step: denied
screened
# step: denied
_
# step: error it claims to be only data
method
# step: error it claims to be only data
undeclared
# step: revived
assert "screened" not in globals()
__import__("warnings").warn("not an error")
