# case: installing what is here does nothing
# engine: wasm
# reason: standard library only
# stdout: ""
# stderr: ""
# value: 1
name = "openpyxl"
open("/tmp/requirements.txt", "w").write("# ours\nsortedcontainers >= 2 # sorted\n\nPyYAML==6.0\n")
!pip install -q --upgrade pip Tabulate "python_dateutil>=2,<3" 'jinja2[i18n]' six>=1.0 > /dev/null 2>&1
%pip install -U --index-url https://example.invalid/simple {name} $name -r /tmp/requirements.txt
!{sys.executable} -m pip install --quiet ipython  # a comment
!uv pip install --system six && python3 -m pip -q install six | tail -1
%conda install -y -c conda-forge sympy=1.14
pip install mpmath
1

# case: installing something else names it and the remedy
# status: failed
# line: 2
# stdout: "before\n"
# message: the sandbox lacks Some_Thing, other. Nothing can be installed
# message: There is the standard library, and
# message: runtime.wheels
# message: mayfly image build --package
print("before")
!pip install six Some_Thing==1.0 other[extra]

# case: installing what only an absent target has says how to get that
# status: failed
# message: the sandbox lacks pyarrow
# message: The operator can set up gvisor
%pip install pyarrow

# case: installing from an address
# status: failed
# message: 'git+https://example.invalid/six' cannot be installed
!pip install git+https://example.invalid/six

# case: a command after an installation is not passed over
# status: failed
# message: there is no shell to run 'python train.py'
!pip install six; python train.py

# case: a cell for a shell
# status: failed
# message: there is no shell to run 'wget data.csv': there is no network either
%%bash
# First the packages.
pip install six
wget data.csv

# case: a cell magic after the first line
# status: failed
# line: 2
# message: %%time must be the first line
x = 1
%%time

# case: wrong Python has its own error
# status: failed
# line: 3
# message: '(' was never closed
%matplotlib inline
x = 1
y = (x,
%time x

# case: a block that is indented in part is wrong
# status: failed
# line: 1
# message: unexpected indent
    x = 1
y = 2

# case: timed code is routed
# status: unavailable
# line: 2
x = 1
%time import pyarrow
