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
