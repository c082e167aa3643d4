# case: version
# value: (3, 13)
import sys

sys.version_info[:2]

# case: compression
# value: True
import bz2
import gzip
import lzma
import zlib

data = b"mayfly" * 1000
all(m.decompress(m.compress(data)) == data for m in (bz2, gzip, lzma, zlib))

# case: C modules
# value: (3.0, '0.3', 'ba7816bf', 'b', b'\xd6\xd0', b'\x93\xfa')
import hashlib
import sqlite3
import xml.etree.ElementTree as ET

from _decimal import Decimal

(
    sqlite3.connect(":memory:").execute("select sqrt(9)").fetchone()[0],
    str(Decimal("0.1") + Decimal("0.2")),
    hashlib.sha256(b"abc").hexdigest()[:8],
    ET.fromstring("<a><b/></a>")[0].tag,
    "中".encode("gbk"),
    "日".encode("shift_jis"),
)

# case: time zones
# value: '2024-07-01T14:00:00+02:00'
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

datetime(2024, 7, 1, 12, tzinfo=UTC).astimezone(ZoneInfo("Europe/Berlin")).isoformat()

# case: clocks are real
# value: (True, True)
import time

before = time.monotonic()
time.sleep(0.05)
time.monotonic() - before >= 0.05, time.time() > 1_750_000_000

# case: asyncio
# value: ['quick', 'slow']
import asyncio

order = []


async def wait(name, seconds):
    await asyncio.sleep(seconds)
    order.append(name)


async def main():
    await asyncio.gather(wait("slow", 2), wait("quick", 0.01))


asyncio.run(main())
order

# case: tempfile
# value: b'x'
# file: none
import tempfile

with tempfile.TemporaryDirectory() as folder, tempfile.NamedTemporaryFile(dir=folder) as file:
    file.write(b"x")
    file.seek(0)
    content = file.read()
content

# case: source and pickles of the code's own classes
# value: ('class Point:\n    x = 1\n', True)
import inspect
import pickle


class Point:
    x = 1


inspect.getsource(Point), type(pickle.loads(pickle.dumps(Point()))) is Point

# case: unittest
# stderr: Ran 1 test
import unittest


class Test(unittest.TestCase):
    def test_sum(self):
        self.assertEqual(1 + 1, 2)


unittest.main()

# case: deep cached recursion
# value: 2000
import functools


@functools.cache
def depth(n):
    return n and 1 + depth(n - 1)


depth(2000)

# case: sizes are 64 bits wide
# value: (9223372036854775807, 5000000000, 9223372036854775807, ['a', 'b'], [1], 1000000000000, [0, 1])
import csv
import itertools
import sys

csv.field_size_limit(sys.maxsize)
(
    sys.maxsize,
    min(sys.maxsize, 5_000_000_000),
    csv.field_size_limit(),
    "a b".split(" ", sys.maxsize),
    [1][: sys.maxsize],
    len(range(10**12)),
    list(itertools.islice(range(2), sys.maxsize)),
)
