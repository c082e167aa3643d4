import collections
import datetime
import decimal
import fractions
import math as maths
import pathlib
import re

import mayfly

scalars = [None, True, 2**70, 1.5, 2j, "naïve", b"\x00\xff"]
containers = {"tuple": (1, 2), "set": {3}, "frozen": frozenset({4}), 5: range(6)}
counts = collections.Counter("aab")
numbers = (decimal.Decimal("1.10"), fractions.Fraction(1, 3))
moment = datetime.datetime(2024, 2, 29, 12, 30, tzinfo=datetime.UTC)
path = pathlib.PurePosixPath("a/b")
pattern = re.compile("a+", re.IGNORECASE)
large = bytes(range(256)) * 1024
alias = scalars
table = mayfly.read_csv("sales.csv")
version = 1

pathlib.Path("notes.txt").write_text("written in step 1")
