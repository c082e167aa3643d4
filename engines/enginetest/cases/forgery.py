# case: a frame of no known kind
# status: failed
# error: malformed
from mayfly import _host

_host.transport(99, b"")

# case: a field longer than its frame
# status: failed
# error: malformed
from mayfly import _host

_host.transport(_host.EXIT, b"\xff\xff\xff\x7f1")

# case: a value that is not JSON
# status: failed
# error: malformed
from mayfly import _host

_host.send(_host.VALUE, "x", '{"a":', 0)

# case: a display that would be a script
# status: failed
# error: malformed
from mayfly import _host

_host.send(_host.DISPLAY, "application/javascript", "alert(1)")

# case: a value past the limit
# truncated: value
from mayfly import _host

_ = _host.send(_host.VALUE, "x" * 1_000_000, "", 0)

# case: success claimed by code that goes on
# time: 1s
# status: timeout success
# stdout: ""
import time

from mayfly import _host

_host.send(_host.EXIT, 0)
time.sleep(3)
print("still here")

# case: a broken runner
# status: failed
from mayfly import _host

_host.send = None

# case: a refusal has a code, which is not in its message
# value: ('unknown', 'the host refused: the host answers no requests')
from mayfly import _host

try:
    _host.ask("anything")
except _host.HostError as error:
    refusal = error.code, str(error)
refusal
