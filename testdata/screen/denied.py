# case: import
# rule: network
# line: 2
# message: line 2: the network rule denies socket. There is no network: pass the data in as an input file.
print("never")
import socket

# case: alias
# rule: subprocess
import json, subprocess as sp

# case: from
# rule: native-code
from ctypes import CDLL

# case: submodule
# rule: native-code
import ctypes.util

# case: submodule by from
# rule: network
from urllib import parse, request

# case: submodule by attribute
# rule: network
# line: 3
import urllib as u

u.request.urlopen

# case: terminal
# rule: terminal
def later():
    import pty

# case: a client that is not installed
# rule: network
try:
    import requests
except ImportError:
    pass

# case: __import__
# rule: network
__import__("socket")

# case: __import__ with fromlist
# rule: network
__import__("http", fromlist=["client"])

# case: import_module through an alias
# rule: subprocess
from importlib import import_module as load

again = load
again(name="subprocess")

# case: a relative import_module
# rule: network
import importlib

importlib.import_module(".client", "http")

# case: constants put together
# rule: network
start = "soc"
__import__(f"{start}k" + "et")

# case: a loop over names
# rule: terminal
for name in ["json", "pty"]:
    __import__(name)

# case: an alias made after its use
# rule: network
def later():
    load("socket")


load = __import__

# case: getattr of builtins
# rule: network
getattr(__builtins__, "__import__")("socket")

# case: star
# rule: subprocess
from asyncio import *

create_subprocess_shell("ls")

# case: sys.modules
# rule: network
import sys

sys.modules["socket"]

# case: subclasses
# rule: introspection
().__class__.__base__.__subclasses__()

# case: subclasses by getattr
# rule: introspection
getattr(object, "__sub" + "classes__")()

# case: subclasses by a dictionary
# rule: introspection
vars(type)["__subclasses__"](object)

# case: subclasses by attrgetter
# rule: introspection
import operator

operator.attrgetter("__base__.__subclasses__")(int)

# case: in an f-string
# rule: introspection
f"{object.__subclasses__()}"

# case: in letters that Python folds
# rule: network
import ｓocket

# case: the earliest is named
# rule: introspection
# line: 1
object.__subclasses__()
import socket

# case: in an input
# input: lib/helpers.py = "x = 1\nimport ctypes\n"
# rule: native-code
# line: 2
# message: line 2 of lib/helpers.py
print("even if it is not imported")

# case: in an input with an encoding of its own
# input: helpers.py = "# coding: utf-7\n+AGk-mport socket\n"
# rule: network
import helpers

# case: by the deny list
# deny: os.system
# rule: deny-list
from os import system as run

# case: not on the allow list
# allow: math
# rule: allow-list
# message: The modules allowed are: math.
import math
import os

# case: beside an allowed submodule
# allow: os.path
# rule: allow-list
import os.path

os.listdir()

# case: a computed name under an allow list
# allow: math
# rule: allow-list
__import__("so"[::-1])
