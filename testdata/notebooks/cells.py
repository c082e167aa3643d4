# case: a timed cell's names and definitions carry
%%time
import math

def area(r):
    """Keeps its
    %margin."""
    return round(math.pi * r * r)

radius = 2
# left:
# step: revived area
%time size = area(radius)
radius = 10
# step: stdout 13 10
print(size, radius, end="")
# step: revived area
%%timeit -n1 -r1
assert area(size) == 531

# case: a function with a magic in it carries, with what the magic names
```python
    factor = 3

    def scaled(n):
        value = %time n * factor
        return value
```
# left:
# step: revived scaled
assert scaled(2) == 6

# case: a line expands a variable of an earlier step
folder = "/tmp"
# step:
%cd -q {folder}
here = %pwd
assert here == "/tmp"

# case: listing and deleting reach the variables that a step does not name
import json
__import__("random").seed(1)
number, other = 1, 2
def function(): pass
# step:
names = %who_ls
assert names == ["function", "json", "number", "other"]
%xdel other
# step: error name 'other' is not defined
other
# step:
%%capture
from IPython.utils import io
with io.capture_output() as listing:
    %whos int function
assert listing.stdout.split()[4:] == ["function", "function", "number", "int", "1"], listing.stdout
del listing
# step:
%reset -f
kept = 1
# step:
names = %who_ls
assert names == ["kept"]
# step: error name 'function' is not defined
function

# case: IPython's imports carry
from IPython import get_ipython
from IPython.display import Markdown, display
import IPython.display as shown
# left:
# step:
display(Markdown("a"), shown.HTML("b"))
assert get_ipython()
# left:

# case: no step can take the place of the shell
def get_ipython():
    raise SystemExit(1)
# left: get_ipython
# step:
%matplotlib inline

# case: what magics make and set carries
%%capture out
from IPython.display import Markdown
print("kept", end="")
note = Markdown("*a*")
display(note)
timing = %timeit -q -o -n 2 -r 1 1
%precision 2
# left:
# step: stdout kept
out.show()
assert out.outputs[0].data == {"text/markdown": "*a*"} and note._repr_markdown_() == "*a*" and timing.loops == 2
from IPython.lib.pretty import pretty
assert pretty(3.14159) == "3.14"
# step:
%env MODE=1
# left: os.environ
