# The screen sees the code that magics run.

# case: in a timed cell
# rule: network
# line: 3
%%time
print("ran")
import socket

# case: in a captured cell, in a fence
# rule: subprocess
# line: 4
```python
%%capture
print("ran")
import subprocess
```

# case: on a timed line
# rule: network
# line: 3
print("ran")
if True:
    %time import socket

# case: through a name from outside the magic
# rule: network
# line: 3
import asyncio as a
print("ran")
t = %timeit -o -n 1 a.open_connection

# case: in the body of timeit
# rule: native-code
# line: 3
%%timeit
print("ran")
import ctypes

# case: in the setup of timeit
# rule: native-code
# line: 1
%%timeit -r 1 import ctypes
print("ran")

# case: in a magic inside a magic
# rule: network
# line: 2
%%timeit
%time %time import ssl

# case: in an expression that a line expands
# rule: network
# line: 2
print("ran")
%cd {__import__("socket")}

# case: in an exported notebook
# rule: network
# line: 2
print("ran")
get_ipython().run_line_magic("time", "import socket")

# case: in an input
# input: helper.py = get_ipython().run_line_magic("time", "import socket")
# rule: network
import helper

# case: the text of a file is not code
%%writefile client.py
import socket

# case: magics need no place on an allow list
# allow: math
%matplotlib inline
%time import math
