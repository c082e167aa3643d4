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
