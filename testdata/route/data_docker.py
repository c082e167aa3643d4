# case: pandas' own probes
# engine: wasm
# escalated: false
import pandas as pd

pd.DataFrame({"a": [1, 2]}).eval("a + 1").astype("string").describe()

# case: a wheel that it lacks
# engine: gvisor
# reason: needs scipy
# escalated: false
import pandas
import scipy

# case: a plot that needs scipy
# engine: gvisor
# reason: the code reached for scipy
# stdout: "once\n"
# displays: image/png
import pandas as pd

print("once")
pd.Series([1, 2, 4]).plot.kde()

# case: seaborn's clusters
# engine: gvisor
# reason: the code reached for scipy
# displays: image/png
import seaborn

seaborn.clustermap([[1, 2], [3, 5]])

# case: seaborn's cumulative density, though the code would hide the error
# engine: gvisor
# reason: the code reached for scipy
# displays: image/png
import seaborn

try:
    seaborn.kdeplot([1, 2, 4], cumulative=True)
except Exception:
    pass

# case: seaborn's regressions
# engine: gvisor
# reason: the code reached for statsmodels
# displays: image/png
import seaborn

seaborn.regplot(x=[1, 2, 3, 4, 5, 6], y=[1, 3, 2, 5, 4, 7], lowess=True)

# case: Parquet
# engine: gvisor
# reason: the code reached for pyarrow
# files: a.parquet
import pandas as pd

pd.DataFrame({"a": [1]}).to_parquet("a.parquet")

# case: Arrow's strings
# engine: gvisor
# escalated: true
import pandas as pd

pd.Series(["a"], dtype="string[pyarrow]")

# case: a method that uses scipy
# engine: gvisor
# reason: the code reached for scipy
import pandas as pd

pd.Series([1, 2, 3]).corr(pd.Series([1, 3, 2]), method="kendall")

# case: a memory map
# engine: gvisor
# reason: the code reached for mmap
import numpy as np

np.memmap("/tmp/a", mode="w+", shape=3).size

# case: a trap
# engine: gvisor
# reason: the data runtime trapped
# escalated: true
import os
import sys
import numpy

if sys.platform == "wasi":
    os.abort()

# case: sys.exit with the code of a crash runs once
# status: failed
# engine: wasm
# escalated: false
# stdout: "once\n"
# message: the code exited with status 134
import sys
import pandas

print("once", flush=True)
sys.exit(134)

# case: os._exit with the code of a crash runs once
# status: failed
# engine: wasm
# escalated: false
# stdout: "once\n"
# message: the code exited with status 134
import os
import pandas

print("once", flush=True)
os._exit(134)
