# case: a loop, with its output kept, and its files kept or flagged
# time: 5s
# status: timeout
# stdout: "started"
# file: early.txt = "kept"
from pathlib import Path

Path("early.txt").write_text("kept")
print("started", end="")
while True:
    pass

# case: a regular expression
# time: 300ms
# status: timeout
import re

re.match("(a+)+$", "a" * 64 + "b")

# case: a big power
# time: 300ms
# status: timeout
n = 10**8
7**n % 10

# case: a loop in C
# time: 300ms
# status: timeout
sum(range(10**12))

# case: recursion in C with no loop
# time: 300ms
# status: timeout
nest = slice(0)
for _ in range(60):
    nest = slice(nest, nest, nest)
hash(nest)

# case: a query
# time: 300ms
# status: timeout
import sqlite3

sqlite3.connect(":memory:").execute("with recursive r as (select 1 union all select 1 from r) select count(*) from r")

# case: a sleep
# time: 300ms
# status: timeout
import time

time.sleep(9999)

# case: catching everything
# time: 300ms
# status: timeout
while True:
    try:
        while True:
            pass
    except BaseException:
        pass

# case: a loop after the end
# time: 300ms
# status: timeout
import atexit

atexit.register(sum, range(10**12))

# case: a flood of output
# time: 300ms
# status: timeout
while True:
    print("x" * 1000)

# case: one big allocation
# status: out_of_memory
# stdout: "before\n"
print("before")
data = b"x" * (1 << 30)

# case: many small ones
# status: out_of_memory
hoard = []
while True:
    hoard.append(b"x" * 10_000 + b"%d" % len(hoard))

# case: MemoryError on purpose is a failure like any other
# status: failed
raise MemoryError

# case: runaway recursion
# status: failed
# error: RecursionError
def down():
    down()


down()

# case: runaway recursion through C with no limit
# status: failed out_of_memory
import functools
import sys

sys.setrecursionlimit(10**8)


@functools.cache
def down(n):
    return down(n + 1)


down(0)

# case: abort
# status: failed
import os

os.abort()
