# case: installing what only a container has does not move the code
# engine: wasm
# escalated: false
# reason: standard library only
!pip install scikit-learn pyarrow

# case: timed code goes where its imports are
# engine: gvisor
# escalated: false
# value: 'pyarrow'
!pip install pyarrow six
%time import pyarrow
pyarrow.__name__

# case: a container's libraries are not misled by IPython
# engine: gvisor
# displays: text/plain
# value: True
import IPython.display, patsy, sympy

sympy.init_printing()
display(sympy.Symbol("x"))
"Term([EvalFactor('x')])" in repr(patsy.ModelDesc.from_formula("y ~ x"))
