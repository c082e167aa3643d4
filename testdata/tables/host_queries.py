# case: the usual queries are answered by the host
# input: s.csv = "day,shop,units,price\n2024-01-31,a,3,2.5\n2024-02-01,b,,4\n2024-02-09,a,5,1\n"
# input: shops.csv = "shop,city\na,Oslo\nb,Bern\nc,Rome\n"
import mayfly
from mayfly._tables import database

del database.Database.ask_sqlite


def rows(query, *params):
    return [tuple(row.values()) for row in mayfly.sql(query, params)]


assert rows("select shop, sum(units * price) from s where day >= ? group by 1", "2024-02") == [("a", 5.0), ("b", None)]
assert rows("select strftime('%m', day) m, count(*) from s group by m having count(*) > 1") == [("02", 2)]
assert rows("select distinct shop from s order by shop desc limit 1") == [("b",)]
assert rows("select shop, city, count(day) from shops left join s using (shop) group by shop") == [
    ("a", "Oslo", 2),
    ("b", "Bern", 1),
    ("c", "Rome", 0),
]
assert repr(rows("select coalesce(units, price) from s")) == "[(3,), (4.0,), (5,)]"
assert mayfly.sql('select "SHOP", (units), price+1 , s.day as d, 1 -- one\n from s').columns == [
    "shop",
    "units",
    "price+1",
    "d",
    "1 -- one",
]

# case: the rest is left to SQLite, with its errors
# input: s.csv = "n,word\n9223372036854775807,a\n1,A\n"
import sqlite3

import mayfly


def value_of(query, *params):
    try:
        return next(iter(mayfly.sql(query, params)[0].values()))
    except (sqlite3.Error, OverflowError) as error:
        return str(error)


assert value_of("select sum(n) from s") == "integer overflow"
assert value_of("select n + 1 from s") == 2.0**63
assert value_of("select count(distinct word collate nocase) from s") == 1
assert value_of("select count(*) from s where n = '1.0'") == 1
assert value_of("select count(*) from s where n + 0 = '1'") == 0
assert value_of("select n as rowid from s where rowid = 2") == 1
assert value_of("select count(*) from s where n is true") == 2
assert value_of("select (select count(*) from s t where t.n < s.n) from s") == 1
assert value_of("select length(?) from s", "a\0b") == 1
assert value_of("select typeof(?) from s", float("nan")) == "null"
assert value_of("select ? from s", b"x") == b"x"
assert "too large" in value_of("select ? from s", 2**63)
assert "bindings" in value_of("select ? from s", 1, 2)
assert "one statement" in value_of("select n from s; select 1")
assert "misuse of aggregate" in value_of("select n from s where sum(n) > 1")
sqlite3.register_adapter(bool, lambda flag: "yes" if flag else "no")
assert value_of("select ? from s", True) == "yes"

# case: the columns of a result are lists
# input: s.csv = "n,word,other\n1,é,x\n,,y\n3,b,z\n"
import copy
import json
import pickle

import mayfly

t = mayfly.sql("select n, word, n * 0.5 half, null nothing_ from s")
assert t.types == {"n": "integer", "word": "text", "half": "float", "nothing_": "text"}
assert t == pickle.loads(pickle.dumps(t)) == copy.deepcopy(t) == t[:]
assert t.to_csv() == "n,word,half,nothing_\n1,é,0.5,\n,,,\n3,b,1.5,\n"
assert mayfly.sql("select sum(half) s from t", t=t)["s"] == [2.0]
assert json.dumps(t["n"] + t["half"]) == "[1, null, 3, 0.5, null, 1.5]"
t["word"][0] = "changed"
assert t[0]["word"] == "changed"
assert mayfly.sql("select word from t", t=t)["word"] == ["changed", None, "b"]

# case: a result of many pieces
import mayfly

with open("t.csv", "w") as file:
    print("n", *range(200_000), sep="\n", file=file)
t = mayfly.sql("select n, 'k' || (n % 1000) k from t order by n desc")
assert t["n"] == list(range(199_999, -1, -1))
assert t["k"] == [f"k{n % 1000}" for n in t["n"]]
