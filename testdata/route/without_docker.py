# case: a native wheel
# status: unavailable
# line: 2
# stdout: ""
# message: the code needs scipy, but gvisor is unavailable
# message: make gvisor-up
# message: In place of scipy, use math
print("not run")
import scipy.stats

# case: an optional one
# engine: wasm
# reason: may do without scipy
# value: 'fallback'
try:
    import scipy
except ImportError:
    scipy = "fallback"
scipy

# case: one that turns out to be needed
# status: unavailable
# line: 2
# message: the code needs sklearn
def main():
    import sklearn


main()

# case: one that is never needed
# engine: wasm
def plot():
    import matplotlib

# case: threads
# status: unavailable
# message: the code needs threads
import threading

threading.Thread(target=print).start()

# case: locks alone
# engine: wasm
import multiprocessing
import threading

threading.Lock(), multiprocessing.cpu_count

# case: processes
# status: unavailable
# message: needs processes
import os

os.fork()

# case: a module that no engine has
# status: failed
# message: No module named 'no_such'. Nothing can be installed. There is the standard library
import no_such

# case: advice to use pip is answered
# status: failed
# message: Run `pip install extras`. Nothing can be installed. There is the standard library
raise ImportError("This needs extras. Run `pip install extras`.")

# case: a pin and a request at odds
# ask: gvisor
# status: denied
# message: the request asks for gvisor, but zlib is pinned to wasm
import zlib

# case: a pinned user
# user: heavy/ana
# status: unavailable
# message: the user is pinned to gvisor
1
