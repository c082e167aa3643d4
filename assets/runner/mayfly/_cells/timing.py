"""The magics %time and %timeit."""

import ast
import gc
import itertools
import math
import sys
import time
from collections.abc import Callable
from typing import Any

from mayfly._cells.caller import Caller
from mayfly._cells.usage import UsageError, options_before_code

UNITS = (("s", 1.0), ("ms", 1e-3), ("\N{GREEK SMALL LETTER MU}s", 1e-6), ("ns", 1e-9))
REPEATS = 7

# %timeit adds loops until a run takes this many seconds. All of its runs then take about two, which
# leaves room in the time limit. IPython's can take fourteen.
ENOUGH = 0.1

# The setup goes before these statements, and the code takes the place of the pass.
TIMER = """
def timed(__loops__, __clock__):
    __start__ = __clock__()
    for __loop__ in __loops__:
        pass
    return __clock__() - __start__
"""


def duration(seconds: float, digits: int = 3) -> str:
    if seconds >= 60:
        minutes, rest = divmod(int(seconds), 60)
        return f"{minutes}min {rest}s"
    unit, size = next((pair for pair in UNITS if seconds >= pair[1]), UNITS[-1])
    rounded = float(f"{seconds / size:.{digits}g}")
    return f"{rounded:g} {unit}"


def processor_times() -> tuple[float, float]:
    """Returns the time spent in the code and in the system. In wasm there is no system."""
    if sys.platform == "wasi":
        return time.process_time(), 0.0
    import resource

    usage = resource.getrusage(resource.RUSAGE_SELF)
    return usage.ru_utime, usage.ru_stime


def code_of_time(line: str) -> str:
    return line.strip().removeprefix("--no-raise-error").strip()


def time_once(run: Callable[[], object]) -> object:
    """Prints the times even if the code fails."""
    user_before, system_before = processor_times()
    start = time.perf_counter()
    try:
        return run()
    finally:
        wall = time.perf_counter() - start
        user_after, system_after = processor_times()
        user, system = user_after - user_before, system_after - system_before
        total = duration(user + system)
        print(f"CPU times: user {duration(user)}, sys: {duration(system)}, total: {total}")
        print(f"Wall time: {duration(wall)}")


class TimeitResult:
    """Is what %timeit -o returns. Its times are in seconds for one loop, except for all_runs."""

    def __init__(self, loops: int, all_runs: list[float], precision: int) -> None:
        self.loops = loops
        self.repeat = len(all_runs)
        self.all_runs = all_runs
        self.timings = [run / loops for run in all_runs]
        self.best = min(self.timings)
        self.worst = max(self.timings)
        self.average = math.fsum(self.timings) / self.repeat
        squares = [(timing - self.average) ** 2 for timing in self.timings]
        self.stdev = math.sqrt(math.fsum(squares) / self.repeat)
        self.compile_time = 0.0
        self.precision = precision

    def __str__(self) -> str:
        mean, spread = duration(self.average, self.precision), duration(self.stdev, self.precision)
        runs = f"{self.repeat} run{'s' * (self.repeat != 1)}"
        loops = f"{self.loops:,} loop{'s' * (self.loops != 1)}"
        return f"{mean} ± {spread} per loop (mean ± std. dev. of {runs}, {loops} each)"

    def __repr__(self) -> str:
        return f"<TimeitResult : {self}>"


def options_of_timeit(line: str) -> tuple[dict[str, str], str]:
    return options_before_code(line, flags="tcqo", with_values="nrpv")


def number(options: dict[str, str], letter: str, default: int) -> int:
    text = options.get(letter, str(default))
    if not text.replace("_", "").isdecimal():
        raise UsageError(f"%timeit: -{letter} takes a whole number, not {text!r}")
    return int(text.replace("_", "")) or default


def time_repeatedly(line: str, body: str | None, caller: Caller) -> TimeitResult | None:
    """With a body, the line has code to run before each run, which is not timed."""
    options, code = options_of_timeit(line)
    if not (code if body is None else body.strip()):
        raise UsageError("%timeit needs code to time, as in: %timeit sorted(items)")
    setup, statements = [], caller.parse(code)[0].body
    if body is not None:
        setup, statements = statements, caller.parse(body, offset=1)[0].body
    timed = make_timer(setup, statements, caller)
    clock = time.process_time if "c" in options else time.perf_counter

    def run(loops: int) -> float:
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return timed(itertools.repeat(None, loops), clock)
        finally:
            if was_collecting:
                gc.enable()

    repeats, digits = number(options, "r", REPEATS), number(options, "p", 3)
    loops = number(options, "n", 0) or enough_loops(run)
    result = TimeitResult(loops, [run(loops) for _ in range(repeats)], digits)
    if "q" not in options:
        print(result)
    if "v" in options:
        caller.scope[options["v"]] = result
    return result if "o" in options else None


def enough_loops(run: Callable[[int], float]) -> int:
    counts = (factor * 10**power for power in itertools.count() for factor in (1, 2, 5))
    return int(next(loops for loops in counts if run(loops) >= ENOUGH))


def make_timer(
    setup: list[ast.stmt], statements: list[ast.stmt], caller: Caller
) -> Callable[..., float]:
    """Puts the code in a function, so that what it assigns does not outlast the timing."""
    # This refuses a return or a break, which would end the timer itself.
    compile(ast.Module(setup + statements, []), caller.filename, "exec")

    tree: Any = ast.parse(TIMER)
    nodes: list[Any] = list(ast.walk(tree))
    for node in nodes:
        node.lineno = node.end_lineno = caller.line
        node.col_offset = node.end_col_offset = 0
    function = tree.body[0]
    loop = function.body[1]
    loop.body = statements or loop.body
    function.body[:0] = setup
    made: dict[str, Callable[..., float]] = {}
    exec(compile(tree, caller.filename, "exec"), caller.visible(), made)
    return made["timed"]
