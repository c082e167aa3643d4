# case: a frame that is filled on demand behaves as one that pandas has parsed
# input: a.csv = "n,word,x,m,y,ok,code\n1,b,0.5,7,1.5,True,p\n2,,1.5,8,,False,q\n3,b,2.5,9,3.5,True,p\n"
import copy
import pickle
import warnings

import pandas as pd
from mayfly._tables import pandas_read_csv

pandas_read_csv.FEWEST_ROWS_ON_DEMAND = 0
warnings.simplefilter("ignore")

# Each step has the columns that it should leave unfilled.
steps = {
    "r = df.shape, len(df), df.dtypes, df.columns": "n word x m y ok code",
    "r = df.groupby('word')['x'].sum()": "n m y ok code",
    "r = df.groupby('code')[['y', 'n']].mean()": "word x m ok",
    "r = df[['m', 'word', 'n']]": "x y ok code",
    "df['t'] = df.n * df.x; r = df.t": "word m y ok code",
    "df.insert(4, 't', 0); r = df.t": "n word x m",
    "df.columns = list('abcdefg'); r = df.b": "a c d e f g",
    "r = df._ixs(-1, axis=1)": "n word x m y ok",
    "r = df.m; r.values[0] = 70": "n word x y ok code",
    "r = df.m; df.loc[1, 'm'] = 80": "",
    "df['m'] = 0": "",
    "del df['n']": "",
    "r = df.head(2); r.iloc[0, 0] = 10": "",
    "r = df[df.n > 1]": "",
    "r = df.take([2, 0])": "",
    "r = df.reindex(columns=['absent', 'x'])": "",
    "r = pd.DataFrame(df)": "",
    "r = copy.copy(df)": "",
    "r = pickle.loads(pickle.dumps(df))": "",
    "r = pd.concat([df, df])": "",
    "r = df.merge(df, on='n')": "",
    "r = df.to_numpy(), df.T, df.iloc[1], df.at[0, 'code']": "",
}


def outcome(step, df):
    scope = {"df": df, "r": None, "pd": pd, "copy": copy, "pickle": pickle}
    exec(step, scope)
    unfilled = [df.columns[position] for position in sorted(getattr(df._mgr, "unfilled", ()))]
    return " ".join(unfilled), (repr(scope["r"]), repr(df), sorted(map(repr, df._mgr.blocks)))


for step, want_unfilled in steps.items():
    unfilled, got = outcome(step, pd.read_csv("a.csv"))
    with open("a.csv") as file:
        _, want = outcome(step, pd.read_csv(file).copy())
    assert got == want, (step, got, want)
    assert unfilled == want_unfilled, (step, unfilled)
