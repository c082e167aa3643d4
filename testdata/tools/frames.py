# Tools with numpy and pandas.

# case: a large answer as a DataFrame
# value: ((100000, 3), ['int64', 'object', 'float64'], 4999950000)
import pandas as pd

frame = pd.DataFrame(orders(100_000))
frame.shape, [str(dtype) for dtype in frame.dtypes], int(frame["id"].sum())

# case: numpy's values as arguments
# value: (5, [1.5, None])
import numpy as np

add(np.int64(2), np.arange(4)[3]), echo(value=np.array([1.5, np.nan]))["value"]

# case: a frame as an argument has all of its rows, and an index that says something
# value: (300, {'day': '2026-01-02T00:00:00', 'n': None}, [{'k': 'a', 'n': 3}], {'a': 3}, [1, 2])
import pandas as pd

long = pd.DataFrame({"day": pd.Timestamp("2026-01-02"), "n": [1.5] * 299 + [None]})
short = pd.DataFrame({"k": ["a", "a"], "n": [1, 2]})
rows = echo(value=long)["value"]
others = [short.groupby("k").sum(), short.groupby("k")["n"].sum(), short["n"]]
len(rows), rows[-1], *(echo(value=each)["value"] for each in others)

# case: a call before the code moves to the data runtime
# escalated: true
# value: 3
# calls: add{"a":1,"b":2}
import importlib

total = add(1, 2)
int(importlib.import_module("ypmun"[::-1]).sum(total))
