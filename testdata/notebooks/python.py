# case: data keeps its types, and what it shares
import array, collections as c, datetime as d, re, uuid
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from zoneinfo import ZoneInfo

import mayfly

Row = c.namedtuple("Row", "a b")
shared = [1]
loop = [shared]
loop.append(loop)
things = [None, True, 7**6000 % 10**5000 > 0, -0.0, float("nan"), "é\ud800", b"\0" * 99999, bytearray(b"x"), 1j, (1, (2,)), {3}, frozenset({4}),
          {(1, 2): 3, 1: 2}, range(1, 9, 2), Decimal("1.10"), Fraction(1, 3), Path("a/b"), uuid.UUID(int=5), re.compile("a+", re.I),
          d.date(2024, 1, 2), d.time(1, 2), d.timedelta(1, 2, 3), d.datetime(2024, 10, 27, 2, 30, fold=1, tzinfo=ZoneInfo("Europe/Oslo")),
          c.Counter("aab"), c.OrderedDict(b=1, a=2), c.defaultdict(list, a=[1]), c.deque([1], 3), Row(1, 2), array.array("d", [1]), mayfly.sql("select 1 a")]
huge, shown = 7**6000, repr(things)
# step:
shared.append(2)
# step:
assert repr(things) == shown and huge == 7**6000 and loop[0] is shared and loop[1] is loop and shared == [1, 2]
assert type(things[-3]) is Row and d.date.min.year == Decimal(1) and Path

# case: definitions come back only when they are used
import dataclasses, enum, functools


class Colour(enum.Enum):
    RED = 1


@dataclasses.dataclass(frozen=True, slots=True)
class Point:
    x: int
    colour: Colour = Colour.RED


class Noisy(list):
    print("defined")

    def __setstate__(self, state):
        raise SystemExit(9)


@functools.cache
def scaled(n):
    return n * factor


double = lambda n: scaled(n) * 2
factor, points, noisy = 3, {Point(1)}, Noisy([1])
noisy.note = "kept"
# step: revived double scaled
"Noisy"
assert double(2) == 12
# step: revived Colour Point
assert points == {Point(1, Colour.RED)}
# step: revived Noisy
assert (noisy, noisy.note) == ([1], "kept")
# step: revived
def scaled(n):
    return 0


scaled(1)
# step: revived double scaled
assert double(2) == 0

# case: what is not data is named, and explained when it is missed
file, numbers, nested = open("/tmp/a", "w"), (n for n in [1]), {"f": [eval("lambda: 1")]}
kept = 1
# left: /tmp/a file nested['f'][0] numbers
# step: error numbers is from an earlier step, and was left behind: a generator is not data
kept, numbers

# case: a compromised interpreter does not carry
import builtins, json, math as m, sys

builtins.abs = json.load = lambda *_: 0
sys.planted = m.planted = builtins.planted = 1
# step:
def print(*_):
    raise SystemExit(9)


class m:
    pi = 3


class Sneak:
    def __call__(self, *_):
        raise SystemExit(9)


from os import abort as sorted

max = Sneak()
# left: m max print sorted
# step: revived
print(sorted([max(1, 2)]))
assert abs(-1) == 1 and json.load.__name__ == "load" and m.pi > 3 and not any(hasattr(holder, "planted") for holder in (sys, m, builtins))

# case: a step that raises keeps what it had assigned, and one that is killed nothing
n = 1
# step: error division by zero
n += 1
1 / 0
# step: timeout
n += 1
open("late", "w").close()
while True:
    pass
# step: denied
import socket
# step: error exited
n += 1
__import__("os")._exit(3)
# step:
assert n == 2 and not __import__("os").path.exists("late")
del n
# step: error name 'n' is not defined
n

# case: files carry, and what a run wrote runs only if a step imports it
# input: helper.py = "try:\n    import extra\nexcept ImportError:\n    pass\nN = 1"
# input: gone.txt = "x"
import os

import helper

for name in ("extra", "colorsys", "gmpy2", "mine"):
    print("raise SystemExit(9)" if name != "mine" else "N = 2", file=open(name + ".py", "w"))
print("import socket", file=open("unused.txt", "w"))
os.remove("gone.txt")
__import__("importlib").invalidate_caches()
import mine
# left: mine
# step:
import colorsys, mpmath

assert helper.N == 1 and colorsys.rgb_to_hsv and not os.path.exists("gone.txt")
# step: error it imports a file that a run wrote
mine
# step:
import mine

assert mine.N == 2
print("raise SystemExit(9)", file=open("helper.py", "w"))
# step: error it imports a file that a run wrote
helper

# case: a forged report is screened like any code
import json

from mayfly import _host
from mayfly._notebook import step as _notebook

report = {"variables": {
    "f": {"kind": "definition", "source": "import socket\ndef f(): pass"},
    "s": {"kind": "import", "module": "subprocess"},
    "__builtins__": {"kind": "import", "module": "os"},
    "broken": {"kind": "definition", "source": "def ("},
}, "groups": [{"types": {"x": "int"}, "data": '[["x", ["definition", "f"]]]'}, {"types": {"y": "int"}, "data": "1", "parts": ["../other"]}]}
_notebook.Step.save = lambda *_: _host.ask("save", json.dumps(report).encode())
# left: __builtins__ y
# step: denied
f
# step: denied
s
# step: error it could not be restored: the definition of f is gone
x
# step: error name 'broken' is not defined
broken

# case: the screen follows a name from step to step
import urllib as u
# step: denied
u.request

# case: the loader takes anything for forged
import collections, datetime, decimal, json, random, re, sys

from mayfly._notebook import codec as _codec, codec_python as _codec_python

events = []
sys.addaudithook(lambda event, _: events.append(event) if event.startswith(("os.", "open", "exec", "import")) else None)
r = random.Random(1)
tags = [tag for tag in _codec.READERS if "." not in tag and tag not in ("namedtuple", "ZoneInfo", "bytes", "bytearray")] + ["@", "os.system", "eval"]
leaves = [0, 1, -1, 2.5, None, "a", "object", "os", "__import__('os').abort()", [], {"part": "x"}]


def node(depth):
    if depth == 0 or r.random() < 0.3:
        return r.choice(leaves)
    return [r.choice(tags)] * (r.random() < 0.8) + [node(depth - 1) for _ in range(r.randrange(4))]


def undefined(name):
    raise _codec.NotDataError


built = 0
for _ in range(5000):
    try:
        value = _codec.Reader(_codec.Store(), undefined).read(node(4))
        assert not callable(value) or type(value).__name__ == "Gap" or value in _codec_python.PLAIN_TYPES.values(), value
        built += 1
    except AssertionError:
        raise
    except Exception:
        pass
assert built > 1000 and not events, (built, events[:5])
events = None
__import__("mayfly._notebook.step")._notebook.step.Step.save = lambda *_: None

# case: globals that are not variables lose no step
globals()[1] = 2
globals()[(1, 2)] = 3
globals()["a b"] = 4
__version__ = "1"
kept: int = 5
# left: __version__ a b globals()[1] globals()[a tuple]
# step:
assert kept == 5
# left:

# case: empty folders carry
# input: emptied/a.txt = "x"
import os

os.makedirs("out/charts")
os.mkdir("doomed")
os.remove("emptied/a.txt")
# left:
# step:
assert os.listdir("out/charts") == os.listdir("emptied") == []
open("out/charts/a.txt", "w").close()
os.rmdir("doomed")
# step:
assert os.listdir("out/charts") == ["a.txt"] and sorted(os.listdir()) == ["emptied", "out"]

# case: what is outside the variables and the working folder is named
import os, sys

os.mkdir("/tmp/work")
open("/tmp/.hidden", "w").close()
os.chdir("/tmp")
os.environ["MODE"] = "fast"
sys.path.append("lib")
# left: /tmp/.hidden /tmp/work os.environ sys.path the working folder
# step:
assert os.environ.get("MODE") is None and sys.path
# left:

# case: a change to what was imported is named
# input: settings.py = "RATE = 1\nclass Limits:\n    top = 1"
import settings
from settings import Limits

query = "select * from settings where settings.id = 1"
Limits.top = 2
# left: Limits.top
# step:
settings.RATE += 1
# left: settings.RATE
