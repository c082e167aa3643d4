# Code as it is written for a notebook. None of it is plain Python, so the linters leave it alone.

# case: magics that have nothing to do
# stdout: ""
# value: 1
%matplotlib inline
%load_ext autoreload
%config InlineBackend.figure_format = 'retina'
from __future__ import annotations

def f(x: Missing):
    %autoreload 2
    return x

f(1)

# case: a fence round an indented block keeps strings and line numbers
# status: failed
# stdout: "'a\\n    %time b\\n```\\n  !c' 'x\\n    !ls 1' 1\n"
# error: ZeroDivisionError
# line: 14
```python
    text = """a
    %time b
```
  !c"""
    formatted = f"""x
    !ls {len({"a"})}"""
    rest = (7
    %len("ab"))
    for _ in range(1):
        %matplotlib \
            inline
        print(repr(text), repr(formatted), rest)
    1 / 0
```

# case: a last semicolon hides the value
# value: absent
"shown"
len("a;") ; # a comment
# and another

# case: a semicolon in a string or a comment hides nothing
# value: 'a;\n# b;'
"""a;
# b;""" # c;

# case: timing
# value: (6, 4, 1, 2, 3, True)
%%capture --no-display
import contextlib, io, re

def double(n):
    result = %time [n * 2 for _ in "a"][0]
    return result

kept, calls, results = 1, [], {}
with contextlib.redirect_stdout(io.StringIO()) as printed:
    %time total = sum([1, 2, 3])
    doubled = double(2)
    results["t"] = %timeit -o -n 2 -r3 kept = calls.append(1)
    %timeit -q for i in range(3): pass
assert len(calls) == 6
time = r"[\d.]+ (s|ms|μs|ns)"
once = rf"CPU times: user {time}, sys: {time}, total: {time}\nWall time: {time}\n"
loops = rf"{time} ± {time} per loop \(mean ± std. dev. of 3 runs, 2 loops each\)\n"
total, doubled, kept, results["t"].loops, results["t"].repeat, bool(re.fullmatch(once * 2 + loops, printed.getvalue()))

# case: a timed cell may await, and has its value
# value: 3
%%time
import asyncio

await asyncio.sleep(0, 3)

# case: an error in timed code has its own line
# status: failed
# line: 3
# traceback: "Traceback (most recent call last):\n  File \"<code>\", line 1, in <module>\n    %%timeit -n1 zero = 0\n  File \"<code>\", line 3, in timed\n    one / zero\n    ~~~~^~~~~~\nZeroDivisionError: division by zero\n"
%%timeit -n1 zero = 0
one = 1
one / zero

# case: capturing
# stdout: ""
# display: none
# value: absent
%%capture
print("hidden")
display("hidden")
"hidden"

# case: writing a file
# stdout: "Writing a b.py\n"
# file: a b.py = "if x:\n    %time !y\n\n"
%%writefile "a b.py"
if x:
    %time !y


# case: files, the environment and variables
# input: sales.csv = n
# stdout: "out/\nsales.csv\nsales.csv\n/mnt/data/out\nenv: MODE=out\nfolder\t os\t \nfolder\t \nInteractive namespace is empty.\n"
# value: 3.14
import os

folder = "out"
os.mkdir(folder)
%ls
%ls *.csv
%cd {folder}
%env MODE=$folder
%who
%who str
here = %pwd
assert here == "/mnt/data/out" and os.environ["MODE"] == "out"
%reset -f
%who
%precision 2
3.14159

# case: a shell command says what to write instead
# status: failed
# stdout: "before\n"
# error: UsageError: there is no shell to run 'mkdir -p out': use os.makedirs
# line: 2
print("before")
!mkdir -p out

# case: an unknown magic says what to write instead
# status: failed
# error: UsageError: there is no magic %run: import the file
%run other.py

# case: IPython's displays
# display: text/markdown # a
# display: application/json {"a": [1, null]}
# display: text/latex $\displaystyle x$
# display: image/gif GIF89a
# display: text/html <b>last</b>
import IPython
from IPython.core.display import HTML
from IPython.display import JSON, Image, Markdown, Math, clear_output, display

assert IPython.get_ipython() is get_ipython() and IPython.display.HTML is HTML
clear_output(wait=True)
display(Markdown("# a"), JSON({"a": [1, float("nan")]}), Math("x"), Image(b"GIF89a"))
HTML("<b>last</b>")

# case: the rest of the display protocol, for values that have no repr
# display: text/html <i>bundled</i>
# display: text/plain by itself
# display: text/plain [pretty]
# display: text/plain x**2
class Bundled:
    def _repr_mimebundle_(self, include=None, exclude=None):
        return {"text/plain": "bundled", "text/html": "<i>bundled</i>"}

class ByItself:
    def _ipython_display_(self):
        display("by itself")

class Pretty:
    def _repr_pretty_(self, printer, cycle):
        printer.text("[pretty]")

class Formula:
    def __repr__(self):
        return "x**2"

    def _repr_latex_(self):
        return "$x^2$"

display(Bundled(), ByItself(), Pretty(), Formula())

# case: a library finds no shell
# value: (None, 'NameError')
library = {"__name__": "library"}
exec("""
import IPython
shell = IPython.get_ipython()
try:
    get_ipython()
except NameError:
    failure = "NameError"
""", library)
library["shell"], library["failure"]
