# case: a table
# input: sales 2024.csv = "day;item;units;price;paid\n31.01.2024;tea;3;2,5;yes\n01.02.2024;;;4;no\n"
# json: {"columns":["day","item","units","price","paid"],"rows":[["2024-01-31","tea",3,2.5,true],["2024-02-01",null,null,4.0,false]],"total_rows":2}
# value: "day         item  units  price  paid\n2024-01-31  tea       3    2.5  True\n2024-02-01  None   None      4  False"
import datetime
import pickle

import mayfly

t = mayfly.read_csv("sales 2024.csv")
assert len(t) == 2
assert t.types == {"day": "date", "item": "text", "units": "integer", "price": "float", "paid": "boolean"}
assert t["units"] == [3, None]
assert t["item"][-1] is None
assert t["price"][::-1] == [4.0, 2.5]
first_row = {"day": datetime.date(2024, 1, 31), "item": "tea", "units": 3, "price": 2.5, "paid": True}
assert next(iter(t)) == t[0] == first_row
assert t.to_csv() == "day,item,units,price,paid\n2024-01-31,tea,3,2.5,True\n2024-02-01,,,4.0,False\n"
assert pickle.loads(pickle.dumps(t)) == t
assert mayfly.sql("select sum(units) n from 'sales 2024.csv' where day < ?", [datetime.date(2024, 2, 1)])["n"] == [3]
assert mayfly.sql("select * from sales_2024") == mayfly.sql('select * from "sales 2024"')
t

# case: a table whose name is decomposed is found by its composed spelling
# input: café.csv = "n\n1\n2\n"
import mayfly

assert mayfly.read_csv("caf\xe9.csv")["n"] == [1, 2]
assert mayfly.sql("select sum(n) n from caf\xe9")["n"] == [3]
assert mayfly.sql("select sum(n) n from 'caf\xe9.csv'")["n"] == [3]
assert mayfly.sql("select sum(n) n from cafe\u0301")["n"] == [3]

# case: what the code has written or changed is what is read
# input: a.csv = "n\n1\n"
# value: [1, 2, 3, 4]
import io
from pathlib import Path

import mayfly

first = mayfly.read_csv("/mnt/data/a.csv")["n"][0]
Path("a.csv").write_text("n\n2\n")
Path("made.csv").write_text("n\n3\n")
written = mayfly.sql("select n from a union all select n from made")["n"]
in_memory = mayfly.read_csv(io.StringIO("n\n4"))["n"]
[first, *written, *in_memory]

# case: a guest changes only its own copy
# input: a.csv = "n\n1\n"
# value: (1, 1)
import mayfly

column = mayfly.read_csv("a.csv")["n"]
before = column[0]
column._fetch()[0][0] = 9
before, mayfly.read_csv("a.csv")["n"][0]

# case: options, and tables as arguments
# input: a.csv = "d,n\n01/02/2024,1\n3\n"
# stderr: a.csv: the row does not have 2 cells on line 3
# value: ['2024-02-01']
import mayfly

assert "line 3" in mayfly.sql("select n from a").notes[0]
settled = mayfly.read_csv("a.csv", sep=",", dayfirst=True, bad_rows="skip", types={"n": float})
mayfly.sql("select d from r", r=mayfly.sql("select d from s", s=settled))["d"]

# case: an unknown table
# input: sales.csv = "a,b\n1,2"
# input: two words.tsv = "a\n1"
# error: OperationalError: no such table: sale; the tables are: 'two words.tsv', sales
import mayfly

mayfly.sql("select * from sale")

# case: an unknown column is never a string
# input: sales.csv = "unit price,b\n1,2"
# error: sales has "unit price", "b"
import mayfly

mayfly.sql('select sum("unit prize") from sales')

# case: a file that is not a table
# input: a.csv = "PK\x03\x04"
# error: ValueError: a.csv: it is a zip archive or a workbook that cannot be opened
import mayfly

mayfly.read_csv("a.csv")

# case: forged requests
# value: 5
from mayfly import _host

requests = [
    ("column", b"0 0 0 0"),
    ("column", b"-1 0 0 0"),
    ("table", b"x"),
    ("table", _host.pack("/etc/passwd", "{}")),
    ("tables", b""),
]
refused = 0
for request in requests:
    try:
        _host.ask(*request)
    except _host.HostError:
        refused += 1
refused

# case: statistics
import random
import statistics

import mayfly

generator = random.Random(1)
x = [1e9 + generator.random() for _ in range(101)]
y = [generator.randrange(9) for _ in range(101)]
with open("t.csv", "w") as file:
    rows = [f"{a},{b}" for a, b in zip(x, y)]
    print("x,y", *rows, ",", "5,", sep="\n", file=file)

expected = {
    "median(y)": statistics.median(y),
    "quantile(y, .33)": statistics.quantiles(y, n=100, method="inclusive")[32],
    "stddev(x)": statistics.stdev(x),
    "variance(x)": statistics.variance(x),
    "var_pop(y)": statistics.pvariance(y),
    "corr(x, y)": statistics.correlation(x, y),
    "covar_samp(x, y)": statistics.covariance(x, y),
}
(got,) = mayfly.sql(f"select {', '.join(expected)} from t where y not null")
for expression, want in expected.items():
    assert abs(got[expression] - want) < 1e-9, (expression, got[expression], want)

moving = mayfly.sql("select median(y) over (rows 3 preceding) m from t limit 101")["m"]
assert moving == [statistics.median(y[max(0, i - 3) : i + 1]) for i in range(101)]
assert mayfly.sql("select median(y) m, stddev(1) s from t where x = 5")[0] == {"m": None, "s": None}

# case: answers are those of an ordinary table
import csv
import random
import sqlite3

import mayfly

r = random.Random(7)
pools = {
    "i": [None, 0, 1, -1, 7, 2**40, 2**53, 2**53 + 1, -(2**63), 2**63 - 1],
    "f": [None, 0.0, -0.0, 1.0, -1.5, 7.0, 1e300, 2.0**53],
    "t": [None, "a", "A", "ab", "é", "7", "1.0", "b c"],
}
db = sqlite3.connect(":memory:")
for name in "xy":
    rows = [[n, *map(r.choice, pools.values())] for n in range(40)]
    with open(name + ".csv", "w", newline="") as file:
        csv.writer(file).writerows([["n", *pools], *rows])
    db.execute(f"create table {name} (n integer, i integer, f real, t text)")
    db.executemany(f"insert into {name} values (?, ?, ?, ?)", rows)
values = [v for pool in pools.values() for v in pool]
for _ in range(600):
    a, b, c = r.choices("ift", k=3)
    op = r.choice(["=", "<", "<=", ">", ">=", "is", "!="])
    way = r.choice(["", "desc"])
    case = r.choice(["", "", "collate nocase"])
    query = r.choice([
        f"select n from x where {a} {op} :p {case} and {b} >= :q order by {c} {way}, n",
        f"select n from x where {a} in (:p, :q, 7, 'a') order by {b} {way}, {c}, n desc limit 9",
        f"select n from x order by {a} {way}, {b}, n limit {r.randrange(-1, 9)} {r.choice(['', '', 'offset 5'])}",
        f"select n from x where n % 2 = 0 order by {a} {way}, n limit 5",
        f"select count(*), sum(n) from x group by {a}, {b} order by {a} {way}, {b}",
        f"select count(*), sum(n) from x where {b} {op} :p group by {a} {case}",
        f"select x.n, y.n from x {r.choice(['', 'left', 'full'])} join y on x.{a} {op} y.{b} {case} order by 1, 2",
        f"select count(distinct {a}), min({a}), max({b}) from x"
        f" where exists (select 1 from y where y.{c} = x.{a} and y.n > x.n)",
        f"select n, rank() over (partition by {a} order by {b} {way}) from x order by n",
    ])
    params = {"p": r.choice(values), "q": r.choice(values)}
    got = [tuple(row.values()) for row in mayfly.sql(query, params)]
    assert got == db.execute(query, params).fetchall(), (query, params)

# case: the pinned packages
# value: ['2.9.0.post0', '2026.6', '0.10.0', '3.1.5', '3.1.6', '6.0.5', '2.4.0', '1.14.0']
from importlib.metadata import version

import dateutil.parser, dateutil.tz, jinja2, openpyxl, pytz, sortedcontainers, sympy, tabulate, yaml

assert str(dateutil.parser.parse("1 Jul 2024 12:00Z").astimezone(dateutil.tz.gettz("Asia/Tokyo"))) == "2024-07-01 21:00:00+09:00"
assert pytz.timezone("Europe/Oslo").zone and yaml.safe_load("a: [1]") == {"a": [1]} and sortedcontainers.SortedList([2, 1])[0] == 1
assert jinja2.Template("{{ a | e }}").render(a="<") == "&lt;" and "1" in tabulate.tabulate([[1]])
assert str(sympy.diff(sympy.sympify("x**2"))) == "2*x"
book = openpyxl.Workbook()
book.active["A1"] = 5
book.save("/tmp/a.xlsx")
assert openpyxl.load_workbook("/tmp/a.xlsx").active["A1"].value == 5
[version(name) for name in "python-dateutil pytz tabulate openpyxl jinja2 pyyaml sortedcontainers sympy".split()]

# case: an operator's wheel
# value: ('ours', 'data')
import os

assert ".packages" not in os.listdir("/tmp")
import inhouse

inhouse.NAME, open(os.path.dirname(inhouse.__file__) + "/data.txt").read()

# case: a query finds each column that it uses, however it names it
import pathlib

import mayfly

# The host keeps nothing of files that the code has written, so each query reads only its own columns.
pathlib.Path("t.csv").write_text("N,desc,a b,É,unused\n1,2,3,4,x\n5,6,7,8,y\n")
pathlib.Path("u.csv").write_text("n\n5\n")
for query, want in {
    "select sum(n) from t": 6,
    "select sum(desc) from t": 8,
    "select sum([a b]) + sum(`É`) from t": 22,
    "select sum(t.'a b') from t": 10,
    "select count(*) from t": 2,
    "select count(*) from t natural join u": 1,
    "select 5 in u": 1,
    "select /* all */ * from u": 5,
    "select u.* from u": 5,
}.items():
    assert list(mayfly.sql(query)[0].values()) == [want], query
