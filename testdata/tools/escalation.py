# Code that turns out to need a container once it has called tools. It is given the recorded
# answers there, and the application sees each call once.

# case: calls before and after
# escalated: true
# value: (3, 'no luck', 'TypeError', [1, 2], 7)
# calls: add{"a":1,"b":2} add{"a":3,"b":4} fail{} meet{"n":1,"of":2} meet{"n":2,"of":2}
import asyncio, importlib, sys

first = add(1, 2)
try:
    fail()
except RuntimeError as error:
    failure = str(error)[:7]
try:
    add("x")
except TypeError as error:
    mismatch = type(error).__name__
order = [1, 2] if sys.platform == "wasi" else [2, 1]
met = sorted(await asyncio.gather(*(meet(n, 2) for n in order)))
importlib.import_module("ypics"[::-1])
first, failure, mismatch, met, add(3, 4)

# case: other arguments the second time
# escalated: true
# error: ToolError: the code was started again in another sandbox
# error: call 1 of echo now has other arguments. That call was not made
# calls: echo{"value":"wasi"}
import importlib, sys

try:
    echo(value=sys.platform)
except BaseException:
    add(1)
importlib.import_module("ypics"[::-1])

# case: another order the second time
# escalated: true
# error: call 1 was of add, and is now of echo
# calls: add{"a":1} echo{}
import importlib, sys

steps = [lambda: add(1), echo]
for step in steps if sys.platform == "wasi" else reversed(steps):
    step()
importlib.import_module("ypics"[::-1])

# case: a call that is left out the second time
# escalated: true
# error: but it ended without call 1, of add, which had been made
# calls: add{"a":1}
import importlib, sys

if sys.platform == "wasi":
    add(1)
importlib.import_module("ypics"[::-1])

# case: threads
# value: [1, 2, 3, 4]
# calls: add{"a":1} add{"a":2} add{"a":3} add{"a":4}
from concurrent.futures import ThreadPoolExecutor

with ThreadPoolExecutor(4) as pool:
    sums = list(pool.map(add, [1, 2, 3, 4]))
sums
