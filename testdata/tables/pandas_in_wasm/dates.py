# case: parse_dates gets text from the host, whichever way the columns are chosen
# input: a.csv = "n,day,flag,other\n007,2024-01-31,false,2024-03-01\n008,2024-02-01,true,2024-03-02\n"
import copy
import itertools
import warnings

import pandas as pd
from mayfly._tables import pandas_read_csv

warnings.simplefilter("ignore")


def read(source, options):
    try:
        frame = pd.read_csv(source, **copy.deepcopy(options))
    except (ValueError, IndexError, KeyError) as error:
        return repr(error)
    return repr((frame.index.tolist(), frame.to_dict("list")))


for usecols, parse_dates, index_col in itertools.product(
    [None, ["flag", "day"], [3, 1, 2]],
    [True, [0], [1], [-1], ["day"], ["flag"]],
    [None, 1, "day", "flag"],
):
    options = {"usecols": usecols, "parse_dates": parse_dates, "index_col": index_col}
    with open("a.csv") as file:
        assert read("a.csv", options) == read(file, options), options
assert pandas_read_csv.served > 20, pandas_read_csv.served
