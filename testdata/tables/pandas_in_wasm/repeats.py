# case: repeated strings give what pandas gives without the shortcut
import numpy as np
import pandas as pd
from mayfly._tables import pandas_repeats

random = np.random.default_rng(1)
ROWS = 70_000


def column(*objects):
    choices = np.fromiter(objects, object, len(objects))
    values = choices[random.integers(len(objects) - 1, size=ROWS)]
    values[-2] = choices[-1]  # This one is new in the last piece.
    return pd.Series(values, dtype=object)


columns = [
    column("b", "a", "", "é", "last"),
    column("b", np.nan, "a", "last"),
    column("ab", "".join("ab"), None, np.nan, float("nan"), "a\0b", "a\0c"),
    column("a\0b", "a\0c", "a", "z"),
    column(0.0, -0.0, 1.5, "1.5", np.nan),
    column(*[f"word {i}" for i in range(3000)])[::-2],
]


def answers(values):
    frame = pd.DataFrame({"key": values, "n": np.arange(len(values))})
    results = [values.unique(), values == "a", values != "a", frame.drop_duplicates(["key", "key"]).n]
    results += [values.isna(), values.to_frame().assign(n="n").isna().to_numpy()]
    for lookup in ({"a": 1, "b": 2}, {"a": "x", np.nan: "y"}, {}, pd.Series([1], ["a"], "category")):
        results += [values.map(lookup), values.map(lookup, na_action="ignore")]
    for wanted in (["a", "last"], {"ab", None}, (np.nan,), [0.0, "a\0b"], [], values[:3], pd.Index(["é", ""])):
        results += [values.isin(wanted), frame.isin(list(wanted)).key]
    for dropna in (True, False):
        counts = values.value_counts(dropna=dropna)
        sums = frame.groupby("key", dropna=dropna).n.sum()
        results += [counts, counts.index, sums, sums.index, *pd.factorize(values, use_na_sentinel=dropna)]
    return [(each.dtype, repr(each.tolist())) for each in results]


assert all(pandas_repeats.find_repeats(values.to_numpy()) for values in columns)
with_shortcut = [answers(values) for values in columns]
pandas_repeats.FEWEST_ROWS = 10**9
for position, values in enumerate(columns):
    assert answers(values) == with_shortcut[position], position

# case: each operation takes the shortcut
import pandas as pd
from mayfly._tables import pandas_repeats

find_repeats = pandas_repeats.find_repeats
found = []


def record(values):
    found.append(find_repeats(values))
    return found[-1]


pandas_repeats.find_repeats = record
days = pd.Series(["2024-01-31", "2024-02-01"] * 15_000)
for operation in (
    "days.groupby(days).size()", "days.unique()", "days.value_counts()", "days == 'a'", "days.isna()",
    "days.to_frame().dropna()", "days.map({})", "pd.to_datetime(days)", "days.isin(['a'])",
):
    found.clear()
    eval(operation)
    assert any(found), operation

# case: the host serves parse_dates
# input: a.csv = "day,n\n2024-01-31,1\n,2\n2024-02-01,3\n2024-01-31,4\n2024-01-31,5\n"
import pandas as pd
from mayfly._tables import pandas_read_csv, pandas_repeats

with open("a.csv") as file:
    want = pd.read_csv(file, parse_dates=["day"])
pandas_repeats.is_worth_trying = lambda values: values.dtype == object and values.ndim == 1
pandas_repeats.FEWEST_REPEATS = 1
pd.testing.assert_frame_equal(pd.read_csv("a.csv", parse_dates=["day"]), want)
assert pandas_read_csv.served == 1

# case: other objects are compared row by row
# value: 30000
import pandas as pd


class Counting(str):
    calls = 0

    def __eq__(self, other):
        Counting.calls += 1
        return False


pd.Series([Counting("a")] * 30_000, dtype=object) == "a"
Counting.calls

# case: isin compares other objects row by row
# value: 30000
import pandas as pd


class Counting:
    calls = 0

    def __hash__(self):
        return hash("a")

    def __eq__(self, other):
        Counting.calls += 1
        return False


pd.Series(["a"] * 30_000).isin([Counting()])
Counting.calls
