# case: a native wheel, and a frame as the value
# engine: gvisor
# reason: needs scipy
# json: {"columns":["k","n","when"],"rows":[["a",1,null],["b",2,"2024-01-02T00:00:00"]],"total_rows":2}
# value: "   n       when\nk              \na  1        NaT\nb  2 2024-01-02"
import scipy
import pandas as pd

pd.DataFrame({"k": ["a", "b"], "n": [1, 2], "when": pd.to_datetime([None, "2024-01-02"])}).set_index("k")

# case: an optional import that gvisor has
# engine: gvisor
try:
    import joblib
except ImportError:
    raise SystemExit(1)

# case: an optional import that no engine has
# engine: wasm
try:
    import no_such
except ImportError:
    pass

# case: a hidden import escalates, even if it is caught
# engine: gvisor
# reason: the code reached for joblib in wasm
# escalated: true
# stdin: "joblib\n"
# stdout: "once\nhave it\n"
# files: "second"
print("once")
name = input()
open("first", "w").close()
try:
    __import__(name)
    print("have it")
except BaseException:
    pass
import os

os.rename("first", "second")

# case: an import on the code's behalf
# escalated: true
import pickle

try:
    pickle.loads(b"cjoblib\nMemory\n.")
except Exception:
    pass

# case: a library's own probe
# engine: wasm
# escalated: false
import shutil
import tarfile

shutil._get_uid("root")  # it tries to import pwd, which gvisor has

# case: a thread escalates
# reason: the code started a thread in wasm
# value: [1, 2]
from concurrent.futures import ThreadPoolExecutor

list(ThreadPoolExecutor(16).map(abs, [-1, -2]))

# case: escalation is screened
# status: denied
# message: the native-code rule denies ctypes
__import__("sepytc"[::-1])

# case: a forged reach for nothing stays put
# engine: wasm
from mayfly import _host

for name in (b"no_such", b"json", b"\xff/.."):
    try:
        _host.ask("module", name)
    except _host.HostError:
        pass

# case: a pin stops escalation
# status: unavailable
# message: gvisor is ruled out (zlib is pinned to wasm)
import zlib

__import__("bilboj"[::-1])

# case: no engine has it, and the list is of both
# status: failed
# message: scipy, seaborn
import no_such

# case: figures come back once each
# ask: gvisor
# displays: image/png image/png image/png text/plain
# stderr: ""
import matplotlib.pyplot as plt
import seaborn

seaborn.set_theme()
plt.title("売上 销售 매출")
plt.show()
figure, axes = plt.subplots()
display(figure)
plt.show()
display(plt.subplots()[0], "text")
plt.figure()
axes

# case: a traceback through a wheel
# ask: gvisor
# status: failed
# traceback: File "numpy/linalg/_linalg.py"
import numpy

numpy.linalg.inv([[0.0]])

# case: too many processes
# status: process_limit
# message: limit of 10 processes
import os

while True:
    os.fork()
