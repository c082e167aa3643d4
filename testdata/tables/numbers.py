# case: thousands
# input: thousands.csv = "item,amount\ndesk,\"1,200\"\nroof,\"15,300\"\nlamp,950\n"
# stderr: thousands.csv: column "amount" has "1,200", read as 1200
# value: (17450, ['lamp', 'desk', 'roof'], ['desk', 'roof'])
import mayfly

total = mayfly.sql("select sum(amount) s from thousands")["s"][0]
ordered = mayfly.sql("select item from thousands order by amount")["item"]
total, ordered, mayfly.sql("select item from thousands where amount > 1000")["item"]

# case: prices
# input: prices.csv = "item,price\ntea,$3.50\nbun,$12.25\njam,$4.00\n"
# stderr: prices.csv: column "price" is read as numbers without their "$"
# value: {'s': 19.75, 'm': 12.25}
import mayfly

mayfly.sql("select sum(price) s, max(price) m from prices")[0]

# case: read_csv keeps amounts as text unless it is asked
# input: prices.csv = "item,price\ntea,$3.50\nbun,$12.25\njam,$4.00\n"
# stderr: prices.csv: column "price" stays text: its numbers have a unit, as in "$3.50"; amounts=True
# value: (19.75, 19.75)
import mayfly

by_hand = sum(float(price.strip("$")) for price in mayfly.read_csv("prices.csv")["price"])
by_hand, sum(mayfly.read_csv("prices.csv", amounts=True)["price"])

# case: a spreadsheet's error
# input: div0.csv = "store,margin\na,9\nb,120\nc,#DIV/0!\nd,35\n"
# stderr: div0.csv: column "margin" has the spreadsheet error "#DIV/0!" in row 3
# value: 120
import mayfly

mayfly.sql("select max(margin) m from div0")["m"][0]

# case: the error names the column, the cell and the remedy
# input: a.csv = "k,x\na,\"1,234\"\nb,\"15,678\"\n"
# error: OperationalError: column "x" of a is text, and "1,234" in row 1 is not plainly a number
# error: decimal="." or decimal="," settles it
import mayfly

mayfly.sql("select sum(x) from a")

# case: no way of computing takes a word for a number
# input: a.csv = "k,x,n\na,9,1\nb,120,2\nc,n.d.,3\nd,35,4\n"
import sqlite3

import mayfly

queries = """
select sum(x) from a
select avg(distinct a.x) from a
select median("x") from a
select round([X], 1) from a
select n * x from a
select -x from a
select sum(cast(x as real)) from a
select sum(coalesce(x, 0)) from a
select sum(iif(n > 0, trim(x), 0)) from a
select sum(case when n > 0 then x else 0 end) from a
select sum(x) over (order by n) from a
select lag(x) over (order by n) + 1 from a
select (select x from a where n = 3) + 1
select max(x) from a
select k from a where x > 10
select k from a where 10 <= (x)
select k from a where x > n
select k from a where x > '10'
select k from a where x not between 1 and 10
select k from a where 50 between 1 and x
select k from a order by x desc limit 1
select k from a order by n > 9, a.x
select k, x from a order by 2
select * from a order by 2
select x as y from a order by y
select x from a group by x order by x
select x from a union select x from a order by x
select rank() over (order by x) from a
select sum(z) from (select y z from (select x as y from a))
with t(p, q) as (select k, x from a) select sum(q) from t
select sum(v) from (select k, n + 0 as v from a union all select k, x from a)
select/* ' */sum(x)from a
select k from a where"x">10
"""
as_lists = mayfly.read_csv("a.csv")[:]
for query in queries.strip().splitlines():
    for tables in {}, {"a": as_lists}:
        try:
            answer = mayfly.sql(query, **tables)
        except sqlite3.OperationalError as error:
            assert 'column "x" of a is text, and "n.d." in row 3' in str(error), (query, error)
        else:
            raise AssertionError(f"{query} gave {answer}")

# case: no way of writing a number is misread
import io
import sqlite3

import mayfly

for cells in [
    ["1,234", "15,678"],
    ["1.234", "5"],
    ["$5", "€12"],
    ["12%", "0.5"],
    ["(300)", "20"],
    ["5 kg", "900 g"],
    ["1.2M", "900K"],
    ["<5", "12"],
    ["99999999999999999999", "1"],
    ["01/02/2024", "03/01/2024"],
]:
    text = "k;x\n" + "".join(f"a;{cell}\n" for cell in cells)
    table = mayfly.read_csv(io.StringIO(text), header=True)
    for query in "sum(x) from t", "max(x) from t", "k from t where x > 1", "k from t order by x":
        try:
            answer = mayfly.sql("select " + query, t=table)
        except sqlite3.OperationalError as error:
            assert 'column "x"' in str(error) and any(f'"{cell}"' in str(error) for cell in cells), error
        else:
            raise AssertionError(f"{query} of {cells} gave {answer}")

# case: what is filtered out or cleaned gives the right value
# input: a.csv = "k,x,w\na,9,5 kg\nb,120,12 kg\nc,n.d.,7 kg\nd,35,1 kg\n"
import mayfly


def first_column(query, *params):
    answer = mayfly.sql(query, params)
    return answer[answer.columns[0]]


assert mayfly.sql("select sum(x), max(x) from a where x != 'n.d.'")[0] == {"sum(x)": 164, "max(x)": 120}
assert mayfly.sql("select x > 10 from a limit 1")[0] == {"x > 10": 0}
assert first_column("select sum(nullif(x, 'n.d.')) from a") == [164]
assert first_column("select k from a where x != 'n.d.' order by x desc") == ["b", "d", "a"]
assert first_column("select k from a where x != 'n.d.' and x > ?", 10) == ["b", "d"]
assert first_column("select k from a where x != 'n.d.' and x > '10'") == ["b", "d"]
assert first_column("select k from a where x = 120.0 or x in (9, 10)") == ["a", "b"]
assert first_column("select sum(cast(w as real)) from a") == [25]
assert first_column("select max(replace(w, ' kg', '')) from a") == [12]
assert first_column("select cast(w as integer) as w from a order by w") == [1, 5, 7, 12]

# case: text that is used as text is left alone
# input: a.csv = "from,end,zip,band,x\nb,p,01234,18-24,9\na,q,98765,5-17,n.d.\nc,r,00501,65+,120\n"
import sqlite3

import mayfly

table = mayfly.read_csv("a.csv")
ordinary = sqlite3.connect(":memory:")
ordinary.execute('create table a ("from" text, end text, zip text, band text, x text)')
ordinary.executemany("insert into a values (?, ?, ?, ?, ?)", [list(row.values()) for row in table])
queries = """
select * from a order by 1
select min(zip), max(zip), max("from"), max(band) from a
select zip from a where zip between '01000' and '01999' order by zip
select band, count(*) from a group by band order by band
select x from a order by x collate binary
select max(cast(x as text)), count(distinct x), sum(length(x)), sum(x like '1%') from a
select x || '-' || zip from a where x in ('9', 'n.d.') order by "from"
select case when x = 'n.d.' then end else 1 end + 0 is null from a where x = '9'
select count(*) over (partition by x), 'sum(x)' from a join a b using (x) -- x + 1
"""
for query in queries.strip().splitlines():
    cursor = ordinary.execute(query)
    answer = mayfly.sql(query)
    assert [tuple(row.values()) for row in answer] == cursor.fetchall(), query
    assert answer.columns == [column[0] for column in cursor.description], query

# case: a query may take the cells as the file has them
# input: a.csv = "item,price,rate,margin\ntea,$3.50,5%,9\nbun,$12.25,12%,#DIV/0!\n"
import sqlite3

import mayfly


def value_of(query, *params, **tables):
    (value,) = mayfly.sql(query, params, **tables)[0].values()
    return value


assert value_of("select sum(cast(substr(price, 2) as real)) from a") == 15.75
assert value_of("select sum(substr(trim(price), 2)) from a") == 15.75
assert value_of("select sum(substr(rate, 1, length(rate) - 1)) from a") == 17
assert value_of("select sum(cast(replace(price, '$', '') as real)) from a") == 15.75
assert value_of("select item from a where price = '$3.50'") == "tea"
assert value_of("select item from a where price in (?)", "$12.25") == "bun"
assert value_of("select count(*) from a where price like '$%'") == 2
assert value_of("select item from a where margin = '#DIV/0!'") == "bun"

for query, tables in [
    ("select item from a where price > '$4'", {}),
    ("select substr(price, 2) from t", {"t": mayfly.read_csv("a.csv", amounts=True)}),
    ("select sum(price) from t", {"t": mayfly.read_csv("a.csv")}),
]:
    try:
        answer = mayfly.sql(query, **tables)
    except sqlite3.OperationalError as error:
        assert 'column "price"' in str(error), error
    else:
        raise AssertionError(f"{query} gave {answer}")

# case: a parameter that is a number counts as one
# input: a.csv = "k,x\na,\"1,234\"\nb,\"15,678\"\n"
# error: "1,234" in row 1 is not plainly a number
import mayfly

assert mayfly.sql("select k from a where x = :x", {"x": "1,234"})["k"] == ["a"]
mayfly.sql("select k from a where k != ? and x = ?", ["z", 1234])
