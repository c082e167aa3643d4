# case: pandas needs no Docker
# engine: wasm
# reason: the data runtime has pandas
# escalated: false
# stdin: "k,n\na,1\na,2\n"
# json: {"columns":["k","n"],"rows":[["a",3]],"total_rows":1}
import sys
import pandas as pd

pd.read_csv(sys.stdin).groupby("k").sum()

# case: plain code keeps the small runtime
# reason: standard library only
# value: False
import sys

"numpy" in sys.modules

# case: the request asks for wasm
# ask: wasm
# value: np.int64(499999500000)
import numpy as np

np.arange(1_000_000).sum()

# case: a hidden import moves to the data runtime
# engine: wasm
# reason: the code reached for numpy, which the data runtime has
# escalated: true
# stdin: "numpy\n"
# stdout: "once\n"
# value: 'numpy'
print("once")
__import__(input()).__name__

# case: all of numpy's names
# engine: wasm
# value: np.float64(2.0)
from numpy import *

sqrt(4)

# case: a singular matrix
# status: failed
# message: Singular matrix
# traceback: File "numpy/linalg/_linalg.py"
import numpy

numpy.linalg.inv([[0.0]])

# case: a plot
# engine: wasm
# escalated: false
# displays: image/png
import pandas as pd

pd.Series([1]).plot()

# case: a plot that needs scipy
# status: unavailable
# message: the code needs scipy
import seaborn

seaborn.clustermap([[1, 2], [3, 5]])

# case: a canvas that the guest cannot address
# status: out_of_memory
import io
from matplotlib.figure import Figure

Figure((32768, 32768), dpi=1).savefig(io.BytesIO())

# case: a trap
# status: failed
# message: the interpreter crashed
import numpy as np

np.lib.stride_tricks.as_strided(np.ones(1), (2,), (2**30,)).sum()

# case: pandas' advice to use pip says what works instead
# status: failed
# message: Without pytables, use CSV, pickle or sqlite3. Nothing can be installed.
import pandas as pd

pd.DataFrame({"n": [1]}).to_hdf("a.h5", key="a")
