# case: scipy's own probes
# engine: wasm
# escalated: false
from scipy import *

integrate.quad(abs, 0, 1)

# case: orthogonal distance regression
# engine: gvisor
# reason: a part of a library that the science runtime lacks
from scipy import odr

# case: Matrix Market, though the code would hide the error
# engine: gvisor
# reason: a part of a library that the science runtime lacks
# files: a.mtx
from scipy import io

try:
    io.mmwrite("a.mtx", [[1.5]])
except Exception:
    pass

# case: a mapped file
# engine: gvisor
# reason: the code reached for mmap
from scipy import io

io.netcdf_file("/tmp/a.nc", "w").close()
io.netcdf_file("/tmp/a.nc").close()

# case: scipy beside a package that only the container has
# engine: gvisor
# escalated: false
import pyarrow
import scipy

# case: a model that is mapped into memory
# engine: gvisor
# reason: the code reached for mmap
import joblib
import numpy as np

joblib.dump(np.arange(3), "/tmp/model")
assert joblib.load("/tmp/model", mmap_mode="r").sum() == 3
