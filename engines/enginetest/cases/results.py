# case: output is exact
# stdout: "é\r\n\x00 no newline"
# stderr: warning
# value: absent
import sys

print("é\r\n\0 no newline", end="")
print("warning", file=sys.stderr)

# case: the last expression is the value
# stdout: ""
# value: {'a': [1, 2.5, None]}
# json: {"a":[1,2.5,null]}
{"a": [1, 2.5, None]}

# case: JSON is always valid
# json: [null,null,"9007199254740993","1.10","2024-01-02","2024-01-02T03:04:00",[1,2],{"1":true}]
from datetime import date, datetime
from decimal import Decimal

[float("nan"), 1e999, 2**53 + 1, Decimal("1.10"), date(2024, 1, 2), datetime(2024, 1, 2, 3, 4), {2, 1}, {1: True}]

# case: some values have no JSON
# value: [[...]]
# json: absent
loop = []
loop.append(loop)
loop

# case: a long value is cut
# truncated: value
# json: absent
"x" * 1_000_000

# case: it runs as main in its folder
# value: ('__main__', '/mnt/data')
import os

__name__, os.getcwd()

# case: an exception
# status: failed
# exit: 1
# stdout: "before\n"
# error: KeyError: 'price'
# line: 2
# traceback: "Traceback (most recent call last):\n  File \"<code>\", line 6, in <module>\n    total({})\n    ~~~~~^^^^\n  File \"<code>\", line 2, in total\n    return row[\"price\"]\n           ~~~^^^^^^^^^\nKeyError: 'price'\n"
def total(row):
    return row["price"]


print("before")
total({})

# case: a hint at the right name
# status: failed
# error: Did you mean: 'sqrt'
import math

math.sqr(4)

# case: an exception that cannot be printed
# status: failed
# error: Odd
class Odd(Exception):
    def __str__(self):
        raise self


raise Odd

# case: exit with 0
# stdout: ""
import sys

sys.exit(0)
print("not reached")

# case: exit with a code
# status: failed
# exit: 7
raise SystemExit(7)

# case: exit at once
# status: failed
# exit: 9
# stdout: "said\n"
import os

print("said")
os._exit(9)

# case: exit handlers run
# stdout: "bye\n"
import atexit

_ = atexit.register(print, "bye")

# case: stdin
# stdin: "one\ntwo\nthree"
# value: ('one', 'two\nthree')
import sys

input(), sys.stdin.read()

# case: no stdin
# status: failed
# error: EOFError
input()

# case: displays
# display: text/html <b>hi</b>
# display: text/plain [1]
class Bold:
    def _repr_html_(self):
        return "<b>hi</b>"


display(Bold(), [1])

# case: too many displays
# truncated: displays
display(*range(6))

# case: await at the top level
# value: 3
import asyncio

await asyncio.sleep(0, 3)

# case: a cycle that holds a methodcaller is collected
# value: True
import gc
import operator

caller = operator.methodcaller("count")
cycle = [caller]
cycle.append(cycle)
del caller, cycle
gc.collect() > 0
