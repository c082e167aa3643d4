# The data runtime has vector loops for contiguous arrays, and numpy's own loops for all others. So
# these hold each result, and its floating-point flags, against those for a strided copy.

# case: ufuncs give the bits and the flags of the plain loops
import itertools

import numpy as np

BINARY = """add subtract multiply divide maximum minimum equal not_equal less less_equal greater
    greater_equal logical_and logical_or logical_xor bitwise_and bitwise_or bitwise_xor""".split()
UNARY = """square reciprocal sqrt negative absolute floor ceil rint isnan isfinite exp log invert
    logical_not""".split()
rng = np.random.default_rng(0)


def strided(array):
    return np.repeat(array, 2)[::2] if array.ndim else array


def outcome(ufunc, *operands, **options):
    flags = set()
    with np.errstate(all="call", call=lambda kind, _: flags.add(kind)):
        result = ufunc(*operands, **options)
    if result.dtype.kind == "f":
        result = np.where(result != result, np.nan, result)  # The sign of a NaN is left open.
    return result.tobytes(), flags


def oddities(dtype):
    if dtype.kind == "f":
        limits = np.finfo(dtype)
        return [1, 0.0, -0.0, np.nan, np.inf, -np.inf, limits.max, limits.tiny, -2.5]
    return [0, 1] if dtype.kind == "b" else [0, np.iinfo(dtype).min, np.iinfo(dtype).max]


def numbers(dtype, oddity):
    array = rng.uniform(1, 100, 421).astype(dtype)
    array[[37, 150, 290]] = oddity
    return array


checked = 0
for dtype, name in itertools.product(map(np.dtype, "?bBiqfd"), BINARY + UNARY):
    ufunc = getattr(np, name)
    if not any(np.dtype(loop[0]) == dtype for loop in ufunc.types):
        continue
    if name == "reciprocal" and dtype.kind != "f":
        continue
    for odd in itertools.product(oddities(dtype), repeat=ufunc.nin):
        operands = [numbers(dtype, oddity) for oddity in odd]
        forms = [operands]
        if ufunc.nin == 2:
            forms += [[operands[0][37], operands[1]], [operands[0], operands[1][37]]]
        for form in forms:
            assert outcome(ufunc, *form) == outcome(ufunc, *map(strided, form)), (name, dtype, odd)

        want = outcome(ufunc, *operands)
        if len(want[0]) == operands[0].nbytes:
            assert outcome(ufunc, *operands, out=operands[0]) == want, (name, dtype, odd)
        checked += 1
assert checked > 2000, checked

# case: a flag is raised wherever in an array its cause is
import numpy as np

causes = [
    (np.add, 1e308, 1e308, "overflow"),
    (np.subtract, np.inf, np.inf, "invalid value"),
    (np.multiply, 1e-300, 1e-300, "underflow"),
    (np.divide, 1, 0, "divide by zero"),
    (np.divide, 0, 0, "invalid value"),
]
for ufunc, left, right, want in causes:
    for place in range(700):
        a = np.ones(700)
        b = np.ones(700)
        a[::50] = np.nan  # These raise nothing, and must hide nothing.
        a[place] = left
        b[place] = right
        flags = []
        with np.errstate(all="call", call=lambda kind, _, flags=flags: flags.append(kind)):
            ufunc(a, b, out=a)
        assert flags == [want], (ufunc, place, flags)

# case: exp and log are the same wherever in an array a number is
import numpy as np

rng = np.random.default_rng(0)
x = rng.normal(size=50_000) * 10.0 ** rng.uniform(-20, 2, 50_000)
assert (np.exp(x) == np.exp(np.repeat(x, 2)[::2])).all()
x = np.exp(x)
assert (np.log(x) == np.log(np.repeat(x, 2)[::2])).all()

# case: reductions are those of the plain loops
import numpy as np

rng = np.random.default_rng(0)
for dtype in "bBiqfd":
    for size in [16, 31, 127, 128, 129, 1000, 4099]:
        array = rng.uniform(1, 100, size).astype(dtype)
        spread = np.repeat(array, 2)[::2]
        for ufunc in [np.add, np.maximum, np.minimum]:
            assert ufunc.reduce(array, dtype=dtype) == ufunc.reduce(spread, dtype=dtype)
            assert (ufunc.accumulate(array) == ufunc.accumulate(spread)).all()

for place in range(300):
    floats = np.arange(300.0)
    floats[place] = np.nan
    assert np.isnan([floats.max(), floats.min(), floats.sum()]).all(), place
    bools = np.arange(300) == place
    assert bools.any() and not (~bools).all() and bools.sum() == 1, place
assert not np.zeros(300, bool).any() and np.full(300, 2, "u1").view(bool).all()

# case: a sum has the last digits that it has natively
# value: (12.090146129863431, 12.0901460647583)
import numpy as np

terms = 1 / np.arange(1, 100_001)
float(terms.sum()), float(terms.astype("f").sum())

# case: of two zeros, maximum and minimum give the second
import numpy as np

for size in [1, 100]:
    for dtype in "fd":
        zeros = np.zeros(size, dtype)
        for ufunc in [np.maximum, np.minimum]:
            assert np.signbit(ufunc(zeros, -zeros)).all()
            assert not np.signbit(ufunc(-zeros, zeros)).any()

# case: casts give the bits and the flags of the plain loops
import numpy as np


def outcome(array, dtype):
    flags = set()
    with np.errstate(all="call", call=lambda kind, _: flags.add(kind)):
        return array.astype(dtype).tobytes(), flags


edges = [sign * (2**power + near) for sign in (1, -1) for power in (51, 53) for near in (-1, 0, 1)]
oddities = {
    "?": [True, False],
    "i": [-(2**31), 2**31 - 1],
    "q": [*edges, -(2**63), 2**63 - 1],
    "f": [-0.0, np.inf, 1e-40],
    "d": [*edges, -0.0, -0.9, 2.5, np.nan, np.inf, 1e19, 1e39, -1e39],
}
for source, values in oddities.items():
    for value in values:
        array = np.linspace(-99, 99, 100).astype(source)
        array[40] = value
        for target in "?iqfd":
            want = outcome(np.repeat(array, 2)[::2], target)
            assert outcome(array, target) == want, (source, target, value)
assert np.full(100, 2, "u1").view(bool).astype(float).sum() == 100
