# case: a DataFrame joins a file
# input: sales.csv = "day,units\n2024-01-31,3\n2024-02-01,4\n"
# value: [{'day': '2024-01-31', 'total': 7.5}, {'day': '2024-02-01', 'total': None}]
import mayfly
import pandas

prices = pandas.DataFrame({"day": pandas.to_datetime(["2024-01-31", "2024-02-01"]), "price": [2.5, None]})
list(mayfly.sql("select day, units * price total from sales join b using (day) order by day", b=prices))

# case: each type of column
import decimal

import mayfly
import numpy
import pandas

frame = pandas.DataFrame({
    "whole": [1, 2],
    "gaps": pandas.array([2**53 + 1, None], dtype="Int64"),
    "flag": [True, False],
    "word": ["a", numpy.nan],
    "category": pandas.Categorical(["x", None]),
    "time": pandas.to_datetime(["2024-01-31 10:30", None]),
    "zoned": pandas.to_datetime(["2024-01-31 10:30+02:00", None]),
    "duration": pandas.to_timedelta(["90s", None]),
    "month": pandas.PeriodIndex(["2024-01", None], freq="M"),
    "objects": [decimal.Decimal("1.5"), numpy.float32(2)],
    7: [0.5, numpy.inf],
    "WHOLE": [3, 4],
})
first, second = mayfly.sql("select * from b", b=frame)
assert first == {
    "whole": 1,
    "gaps": 2**53 + 1,
    "flag": 1,
    "word": "a",
    "category": "x",
    "time": "2024-01-31 10:30:00",
    "zoned": "2024-01-31 08:30:00+00:00",
    "duration": 90.0,
    "month": "2024-01",
    "objects": 1.5,
    "7": 0.5,
    "WHOLE_2": 3,
}, first
assert list(second.values()) == [2, None, 0, None, None, None, None, None, None, 2.0, numpy.inf, 4], second
assert len(mayfly.sql("select * from b", b=frame[:0])) == 0

# case: an index that says something is a column
import mayfly
import pandas

frame = pandas.DataFrame({"region": ["n", "s", "n"], "units": [1, 2, 3]})


def first_row(data):
    return mayfly.sql("select * from b", b=data)[0]


assert first_row(frame[frame.units > 1]) == {"region": "s", "units": 2}
assert first_row(frame.groupby("region").units.sum()) == {"region": "n", "units": 4}
assert first_row(frame.groupby("region").agg({"units": ["sum"]})) == {"region": "n", "units_sum": 4}
assert first_row(frame.set_index("region", drop=False)) == {"region": "n", "units": 1}
assert first_row(frame.describe()) == {"index": "count", "units": 3.0}

# case: text in a DataFrame is no number either
# error: column "price" of b is text, and "$3.50" in row 1 is not plainly a number
import mayfly
import pandas

mayfly.sql("select sum(price) from b", b=pandas.DataFrame({"price": ["$3.50", "$4.00"]}))

# case: what is no table
# error: TypeError: b is not a Table, a DataFrame or a list of dicts but of type int: parameters go in params
import mayfly

mayfly.sql("select :b", b=5)
