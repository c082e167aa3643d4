# case: a function that is wrapped after its definition
import functools


def with_tax(function):
    @functools.wraps(function)
    def wrapper(n):
        return function(n) * 2

    return wrapper


def plus(amount, function):
    return lambda n: function(n) + amount


def price(n):
    return n


def later(n):
    return n


price = with_tax(price)
fee = 1
plus_five = lambda a, b: a + b
plus_five = functools.partial(plus_five, 5)
# left:
# step: revived later plus price with_tax
assert price(10) == 20 and price.__name__ == "price"
price = with_tax(price)
later = plus(fee, later)
fee = 100
# left:
# step:
assert (price(10), later(10)) == (40, 11) and plus_five(1) == 6
for _ in range(2):
    later = with_tax(later)
# left:
# step:
globals()["price"] = with_tax(price)
# left:
# step:
assert (price(10), later(10)) == (80, 44)

# case: the attributes of classes and functions
class Rates:
    rate = 1
    history = []
    doomed = 0

    def __init__(self):
        type(self).history.append(len(self.history))

    @classmethod
    def current(cls, seen=[]):
        seen.append(cls.rate)
        return seen


def helper(self):
    return "helped"


def counted():
    "The first text."


Rates.rate = 2
Rates.zero = Rates()
Rates.help = helper
history = Rates.history
counted.calls = 1
del Rates.doomed
# left:
# step:
assert Rates.current() == [2] and Rates.zero.help() == "helped" and not hasattr(Rates, "doomed")
Rates.rate = 3
counted.calls += 1
counted.__doc__ = "Another text."
Rates()
# left:
# step:
assert history == [0, 1]
history.append("shared")
# step:
assert Rates.current() == [2, 3] and Rates.history is history and history[-1] == "shared"
assert (counted.calls, counted.__doc__) == (2, "Another text.")
del counted.calls
# step:
assert not hasattr(counted, "calls")

# case: defaults are not worked out again
import dataclasses, random, typing

calls = []
rate = 1
items = []


def draw():
    calls.append(1)
    return random.random()


def f(x=draw(), y=rate, *, z=items):
    return x, y, z


def mixed(x=draw(), key=len, flip=lambda n: -n, choose=random.choice, noise=random.random, opener=open):
    return flip(x) * key("a")


@dataclasses.dataclass
class Stamp:
    at: float = draw()
    tags: list = dataclasses.field(default_factory=list)


class Row(typing.NamedTuple):
    at: float = draw()


for i in range(3):
    if i == 1:
        g = lambda n=i: n
expected = [f()[0], mixed(), Stamp().at, Stamp.at, Row().at]
del rate
# left:
# step:
assert [f()[0], mixed(), Stamp().at, Stamp.at, Row().at] == expected
assert f()[1] == g() == 1 and f()[2] is items and len(calls) == 4
# left:
# step:
assert len(calls) == 4 and f()[0] == expected[0]

# case: what a decorator did is not done again
import functools

registry = {}
order = []
total = 0


def register(function):
    global total, last
    total += 1
    last = function.__name__
    print("registering", last)
    order.append(last)
    registry[last] = function
    return function


def counting(function):
    count = 0

    def wrapper():
        nonlocal count
        count += 1
        return count

    return wrapper


class Plugin:
    known = []

    def __init_subclass__(cls):
        Plugin.known.append(cls.__name__)


@register
def first():
    return 1


@register
def second():
    return 2


@counting
def tick():
    pass


class Csv(Plugin):
    pass


tick()
# left:
# step: stdout
assert first() == 1 and tick() == 2 and Csv
# left:
# step:
assert (order, total, last, Plugin.known) == (["first", "second"], 2, "second", ["Csv"])
assert registry == {"first": first, "second": second} and tick() == 3

# case: what cannot come back as it was is named at once
import functools, itertools

items = []


def logged(function):
    with open("log.txt", "a") as log:
        log.write("defined\n")
    return function


@logged
def noted():
    pass


class Numbered:
    ids = (n for n in itertools.count())


class Patched:
    def method(self):
        return 1


class Swapped:
    key = len


def bound(add=items.append):
    add(1)


@functools.singledispatch
def show(value):
    return "anything"


@show.register
def show_number(value: int):
    return "a number"


Patched.method = lambda self: 2
Swapped.key = abs
instance = Numbered()
# left: Numbered Swapped instance noted show show_number
# step:
bound()
assert items == [1] and Patched().method() == 2 and open("log.txt").read() == "defined\n"
# step: error it holds a generator, which is not data
Numbered

# case: what holds a definition does not come back with its successor
class Base:
    kind = "old"


class Child(Base):
    pass


def twice(function):
    return lambda: function() * 2


@twice
def four():
    return 2


child = Child()
# step:
class Base:
    kind = "old"
# left:
# step:
class Base:
    kind = "new"


def twice(function):
    return lambda: function() * 3
# left: Child child four

# case: ordinary definitions carry
from __future__ import annotations

import abc, collections, contextlib, dataclasses, enum, functools, logging, operator, re, sys, threading, typing


class Shape(abc.ABC):
    "A shape."

    log = logging.getLogger("shapes")
    lock = threading.Lock()
    missing = object()
    pattern = re.compile("a+")
    actions = {"double": lambda n: n * 2, "none": None}

    class Meta:
        order = ["name"]

    @abc.abstractmethod
    def area(self): ...

    @property
    def name(self):
        return type(self).__name__

    @functools.cached_property
    def twice(self):
        return self.area() * 2

    @staticmethod
    @functools.lru_cache(maxsize=2)
    def unit(n=1):
        return n


@functools.total_ordering
class Square(Shape):
    def __init__(self, side):
        super().__init__()
        self.side = side

    def area(self):
        return self.side**2

    def __lt__(self, other):
        return self.side < other.side


class Access(enum.Flag):
    READ = enum.auto()
    WRITE = enum.auto()


class Planet(enum.Enum):
    EARTH = (1, 2)

    def __init__(self, mass, radius):
        self.mass = mass


@dataclasses.dataclass(order=True, frozen=True, slots=True)
class Grant:
    access: Access = Access.READ
    notes: list[str] = dataclasses.field(default_factory=lambda: ["none"])


class Pair(collections.namedtuple("Pair", "a b")):
    __slots__ = ()


class Box[T]:
    pass


class Sized(typing.Protocol):
    def size(self) -> int: ...


class Movie(typing.TypedDict, total=False):
    title: str


class Refused(ValueError):
    code = 3


class Memo:
    def __init__(self, function):
        functools.update_wrapper(self, function)
        self.cache = {}

    def __call__(self, n):
        return self.cache.setdefault(n, self.__wrapped__(n))


@Memo
def square(n):
    return n * n


@contextlib.contextmanager
def opened(out=sys.stdout, key=operator.itemgetter(0)):
    yield out


@functools.singledispatch
def show(value):
    return "anything"


async def fetch(url: str, retries=3):
    return retries


both = Access.READ | Access.WRITE
tile = Square(2)
square(3), show(1), Shape.unit()
# left:
# step:
assert tile.twice == 8 and tile.name == "Square" and tile <= Square(3) and Shape.unit() == 1
assert Shape.actions["double"](2) == 4 and Shape.Meta.order == ["name"] and Access.WRITE in both
assert Grant().notes == ["none"] and Pair(1, 2).b == 2 and Box[int] and Sized and Movie(title="a")
assert Refused.code == 3 and square.cache == {3: 9} and show(1) == "anything" and fetch.__defaults__ == (3,)
assert Planet.EARTH.mass == 1
with opened() as out:
    assert out is sys.stdout
# left:
# step:
assert tile.twice == 8 and Grant() == Grant() and square(2) == 4 and opened and show and Pair
# left:

# case: a definition that can no longer be made is named when it is wanted
size = 3


class Grid:
    cells = [0] * size


grid = Grid()
# step:
del size
# step: error it could not be restored
grid
# left: Grid grid
