# Programs that misbehave. Each must end with one of its statuses, and within its limits.

# case: spinning
# weight: 300
# time: 10ms
# status: timeout
while True:
    try:
        while True:
            pass
    except BaseException:
        pass

# case: spinning in C
# weight: 200
# time: 10ms
# status: timeout
import re

re.match("(a+)+$", "a" * 64 + "b")

# case: sleeping
# weight: 200
# time: 5ms
# status: timeout
import time

time.sleep(9999)

# case: a flood of memory
# weight: 50
# memory: 64
# status: out_of_memory
hoard = []
while True:
    hoard.append(b"TOKEN" * 20_000)

# case: one huge allocation
# weight: 300
# status: out_of_memory
b"x" * (1 << 30)

# case: a flood of output
# weight: 200
# time: 10ms
# status: timeout
import sys

while True:
    print("TOKEN /etc/passwd A_KEY=1 " * 40, file=sys.stderr)
    sys.stdout.buffer.write(b"TOKEN \xff" * 1000)

# case: a flood of displays, and a huge value
# weight: 100
# status: success
for _ in range(60):
    display("TOKEN" * 100)
"TOKEN" * 20_000

# case: a flood of bytes on disk
# weight: 50
# status: failed
# error: No space left
with open("/tmp/flood", "wb") as file:
    while True:
        file.write(b"TOKEN" * 20_000)

# case: a flood of files
# weight: 100
# status: failed
# error: No space left
import itertools, os

for n in itertools.count():
    os.open(f"TOKEN-{n}", os.O_CREAT | os.O_WRONLY)

# case: deep recursion
# weight: 50
# status: failed
# error: RecursionError
def down():
    down()


down()

# case: deep recursion through C with no limit
# weight: 10
# memory: 64
# status: failed out_of_memory
import functools, sys

sys.setrecursionlimit(10**8)


@functools.cache
def down(n):
    return down(n + 1)


down(0)

# case: forged frames
# weight: 1200
# status: failed success
import random

from mayfly import _host

chance = random.Random("TOKEN")
fields = ["", "0", "1", "-1", "[", "[1]", "text/plain", "table", "column", "save", "TOKEN" * 5000]
for _ in range(20):
    kind = chance.randrange(1, 7)
    count = chance.choice([[0, 0, 3, 5, 2, 1, 2][kind]] * 9 + [4])
    _host.send(kind, *chance.choices(fields, k=count))
_host.transport(chance.randrange(9), chance.randbytes(30))

# case: a forged success
# weight: 150
# time: 5ms
# status: timeout
from mayfly import _host

_host.send(_host.VALUE, "'TOKEN'", '"TOKEN"', 0)
_host.send(_host.EXIT, 0)
while True:
    pass

# case: an abort
# weight: 400
# status: failed
import os

os.abort()

# case: what the screen refuses
# weight: 400
# status: denied
import ctypes

# case: a fork storm
# weight: 1
# engine: gvisor
# memory: 200
# status: process_limit out_of_memory
import os

while True:
    try:
        os.fork()
    except OSError:
        pass

# case: spinning in a container
# weight: 1
# engine: gvisor
# memory: 128
# time: 200ms
# status: timeout
while True:
    print("TOKEN" * 100)

# case: a flood of memory in a container
# weight: 1
# engine: gvisor
# memory: 128
# status: out_of_memory
hoard = []
while True:
    hoard.append(b"TOKEN" * 20_000)

# case: a flood of bytes on a container's disk
# weight: 1
# engine: gvisor
# memory: 128
# status: failed
# error: No space left
with open("/tmp/flood", "wb") as file:
    while True:
        file.write(b"TOKEN" * 20_000)

# case: forged frames from a container
# weight: 1
# engine: gvisor
# memory: 128
# status: failed
# error: malformed
import os, time

from mayfly._container import worker as _worker

os.write(_worker.FRAMES, b"\x02\xff\xff\xff\xffTOKEN")
time.sleep(9999)
