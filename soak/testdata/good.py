# Programs whose whole result is known. TOKEN is different in every run. A weight is how
# many runs in 100,000 are of that program.

# case: a print
# weight: 79341
# stdout: "TOKEN\n"
print("TOKEN")

# case: looking for traces, and leaving some
# weight: 4000
# value: ([], 'TOKEN')
# file: trace.txt = TOKEN
import builtins, json, os, sys

found = os.listdir(".") + os.listdir("/tmp")
found += [getattr(m, "trace") for m in (builtins, json, sys) if hasattr(m, "trace")]
found += [value for name, value in os.environ.items() if name == "TRACE"]
builtins.trace = json.trace = sys.trace = os.environ["TRACE"] = "TOKEN"
for name in ("trace.txt", "/tmp/trace.txt"):
    with open(name, "w") as file:
        file.write("TOKEN")
found, builtins.trace

# case: every way in and out
# weight: 3000
# stdin: in TOKEN
# input: in.txt = file TOKEN
# stdout: "IN\n"
# stderr: "TOKEN\n"
# value: {'file': 'TOKEN'}
# file: out/copy.txt = in TOKEN
import os, sys

text = input()
print(text[:2].upper())
print(text[3:], file=sys.stderr)
os.mkdir("out")
open("out/copy.txt", "w").write(text)
dict([open("in.txt").read().split()])

# case: a computation
# weight: 1500
# value: (168, 76127, 'TOKEN')
import json, re

sieve = bytearray([1]) * 1000
for n in range(2, 32):
    sieve[n * n :: n] = bytes(len(sieve[n * n :: n]))
primes = json.loads(json.dumps([n for n in range(2, 1000) if sieve[n]]))
len(primes), sum(primes), re.search(r"<(\w+)>", "a <TOKEN> b")[1]

# case: an exception
# weight: 1500
# status: failed
# stdout: "before\n"
# error: KeyError: 'TOKEN'
print("before")
{}["TOKEN"]

# case: a table under a name that everyone uses
# weight: 1000
# input: sales.csv = "who,units\nTOKEN,3\nall,1\nTOKEN,4\n"
# value: ['TOKEN', 7]
import mayfly

[*mayfly.sql("SELECT who, sum(units) FROM sales GROUP BY who ORDER BY 2 DESC")[0].values()]

# case: a heap that grows
# weight: 100
# value: (0, 'TOKEN')
blank = bytes(1 << 21)
kept = [b"TOKEN" * 3000 for _ in range(30)]
len(blank) - blank.count(0), kept[-1][: len("TOKEN")].decode()

# case: a module that is not in the snapshot
# weight: 100
# value: 'TOKEN'
import tomllib

tomllib.loads('a = "TOKEN"')["a"]

# case: in a container of the pool
# weight: 1
# engine: gvisor
# input: sales.csv = "who,units\nTOKEN,3\nall,1\nTOKEN,4\n"
# value: ([], 'TOKEN')
# file: trace.txt = TOKEN
import os, pandas

found = [name for name in os.listdir(".") + os.listdir("/tmp") if name != "sales.csv"]
for name in ("trace.txt", "/tmp/trace.txt"):
    with open(name, "w") as file:
        file.write("TOKEN")
found, pandas.read_csv("sales.csv").groupby("who").units.sum().idxmax()

# case: escalating to a container
# weight: 2
# engine: auto
# memory: 128
# stdin: TOKEN
# stdout: "once\nTOKEN\n"
import threading

print("once")
thread = threading.Thread(target=print, args=[input()])
thread.start()
thread.join()
