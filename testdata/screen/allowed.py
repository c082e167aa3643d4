# case: words in strings, comments and names
# import socket
socket = subprocess = "import socket; ().__subclasses__()"
requests = {"socket": 1, "__subclasses__": 2}
requests["__subclasses__"], requests.get("socket"), socket.upper()

# case: urllib.parse and http
import urllib.parse
from http import HTTPStatus
from urllib.parse import urlparse

urlparse("https://example.com/a").path, urllib.parse.quote("a b"), HTTPStatus.OK

# case: attributes of the code's own
class Plug:
    socket = pty = ctypes = 1


Plug.socket, getattr(Plug, "pty")

# case: a name that only starts alike
# input: socket_sizes.py = "M8 = 13"
import socket_sizes

# case: a module that itself imports a denied one
import asyncio
import uuid

# case: an input that is not Python after all
# input: old.py = "print 'hello'"
open("old.py").read()

# case: an allow list
# allow: collections
# allow: os.path
# input: mine.py = "import collections"
from __future__ import annotations

import collections.abc
from os import path

import mine

path.join("a", "b"), __import__("collections")

# case: an allow list lifts a rule
# allow: subprocess
import subprocess
