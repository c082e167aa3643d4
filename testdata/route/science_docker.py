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

# case: a linear program
# engine: gvisor
# reason: a part of a library that the science runtime lacks
# value: [3.0, 1.0]
from scipy import optimize

optimize.linprog([-1, -2], [[1, 1], [1, 3]], [4, 6]).x.tolist()

# case: an integer program
# engine: gvisor
# value: -12.0
from scipy import optimize

optimize.milp([-3, -2], constraints=([[2, 2]], 0, 9), integrality=1).fun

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
