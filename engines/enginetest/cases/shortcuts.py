# case: arithmetic on small numbers is what their own methods give
# value: []
import itertools
import operator

INTEGERS = [0, 1, -1, 2, -5, -6, 7, 29, 30, 31, 32, 256, 257, 1000, -1000, 2**30 - 1, 1 - 2**30]
INTEGERS += [2**30, -(2**30), 2**53 + 1, True]
FLOATS = [0.0, -0.0, 0.1, -2.5, 7.0, 2.0**53, 1e308, float("inf"), float("nan")]
NAMES = {"+": "add", "-": "sub", "*": "mul", "/": "truediv", "//": "floordiv", "%": "mod"}
NAMES |= {"&": "and_", "|": "or_", "^": "xor", ">>": "rshift"}


def outcome(function, a, b):
    try:
        return repr(function(a, b))
    except (ArithmeticError, TypeError, ValueError) as error:
        return repr(error)


def agrees(function, reference, a, b):
    # An instruction is specialised for its operands once it has run twice. A copy starts afresh.
    function.__code__ = function.__code__.replace()
    return all(outcome(function, a, b) == outcome(reference, a, b) for _ in range(3))


wrong = []
for symbol, name in NAMES.items():
    exec(f"def plain(a, b): return a {symbol} b")
    exec(f"def in_place(a, b): a {symbol}= b; return a")
    for a, b in itertools.product(INTEGERS + FLOATS, repeat=2):
        if not agrees(plain, getattr(operator, name), a, b):
            wrong.append((a, symbol, b))
        if not agrees(in_place, getattr(operator, "i" + name.strip("_")), a, b):
            wrong.append((a, symbol + "=", b))
wrong

# case: comparisons of small numbers are what their own methods give
# value: []
import itertools

NUMBERS = [0, 1, -1, 257, 2**30 - 1, 2**30, 2**53 + 1, True]
NUMBERS += [0.0, -0.0, 1.0, -1.5, 2.0**53, float("inf"), float("nan")]
NAMES = {"<": "lt", "<=": "le", "==": "eq", "!=": "ne", ">": "gt", ">=": "ge"}
MIRRORED = {"lt": "gt", "le": "ge", "eq": "eq", "ne": "ne", "gt": "lt", "ge": "le"}
FORMS = ["a {} b", "True if a {} b else False", "False if not a {} b else True", "[a] {} [b]"]

wrong = []
for (symbol, name), a, b in itertools.product(NAMES.items(), NUMBERS, NUMBERS):
    want = getattr(a, f"__{name}__")(b)
    if want is NotImplemented:
        want = getattr(b, f"__{MIRRORED[name]}__")(a)

    # A list takes an object to be equal to itself, even if it is NaN.
    for form in FORMS if a == a else FORMS[:-1]:
        compare = eval("lambda a, b: " + form.format(symbol))
        if any(compare(a, b) is not want for _ in range(3)):
            wrong.append((form, a, symbol, b))
wrong + [number for number in NUMBERS + [-2] if hash(number) != number.__hash__()]

# case: an integer that is in use is not reused
# value: True
kept = []
for i in range(300, 3000):
    dropped = [i * 3 + k for k in range(i % 150)]
    kept.append(-i * 7)
kept == list(range(-2100, -21000, -7))

# case: an index counts from the end only as far as the list goes
# value: ['outside', 'a', 'b', 'a', 'b', 'outside']
found = []
for index in range(-3, 3):
    try:
        found.append(list("ab")[index])
    except IndexError:
        found.append("outside")
found

# case: a string key is found by an equal string, and past keys that are gone
# value: []
wrong = []
for size in (0, 5, 85, 86, 200):
    keys = [f"key{i}" for i in range(size)]
    table = {key: i for i, key in enumerate(keys)}
    for key in keys[::3]:
        del table[key]
    for i, key in enumerate(keys):
        want = i if i % 3 else None
        if table.get(key) != want or table.get(f"key{i}") != want or f"other{i}" in table:
            wrong.append((size, key))
wrong

# case: a name is looked for in the locals, the globals and the builtins in turn
# value: ['local', 'global', 'len', 'asked for shadowed']
class Asking(dict):
    def __getitem__(self, name):
        return f"asked for {name}"


outer = {"shadowed": "global", "other": "global"}
found = eval("[shadowed, other, len.__name__]", outer, {"shadowed": "local"})
found + [eval("shadowed", outer, Asking(shadowed="local"))]

# case: a pattern's digits and letters are those of str
# value: []
import re

characters = [chr(code) for code in range(0x700)]
wrong = [c for c in characters if bool(re.match(r"\d", c)) != c.isdecimal()]
wrong + [c for c in characters if bool(re.match(r"\w", c)) != (c.isalnum() or c == "_")]

# case: bytes are ordered by their first difference, wherever it is
# value: []
wrong = []
for size in range(1, 20):
    for at in range(size):
        low = b"m" * at + b"\x01" + b"\xff" * (size - at - 1)
        high = b"m" * at + b"\x80" + b"\x00" * (size - at - 1)
        if not low < high or low == high or low != bytes(list(low)):
            wrong.append((size, at))
wrong

# case: a tracer sees the line of a comparison that jumps
# value: [1, 2, 3, 2, 3, 2, 4]
import sys


def count_down():
    left = 2
    while left > 0:
        left -= 1
    return left


def trace(frame, event, argument):
    if event == "line":
        lines.append(frame.f_lineno - frame.f_code.co_firstlineno)
    return trace


lines = []
for _ in range(9):
    count_down()
sys.settrace(trace)
count_down()
sys.settrace(None)
lines
