# case: made and changed files come back, and no others
# input: kept.txt = "as it was"
# input: changed.txt = "old"
# input: gone.txt = "old"
# input: deep/in.txt = "deep"
# file: changed.txt = "old and new"
# file: out/made.txt = "as it was deep"
import os
from pathlib import Path

os.mkdir("out")
Path("out/made.txt").write_text(Path("kept.txt").read_text() + " " + Path("deep/in.txt").read_text())
with open("changed.txt", "a") as file:
    file.write(" and new")
os.remove("gone.txt")
Path("/tmp/scratch").write_text("scratch")

# case: a renamed input comes back
# input: a.txt = "text"
# file: b.txt = "text"
import os

os.rename("a.txt", "b.txt")

# case: a file left open is flushed
# file: open.txt = "unflushed"
file = open("open.txt", "w")
_ = file.write("unflushed")

# case: files come back from a failure
# status: failed
# file: partial.txt = "so far"
from pathlib import Path

Path("partial.txt").write_text("so far")
1 / 0

# case: links do not come back
# file: none
import os

os.symlink(os.__file__, "library")
os.symlink("/usr", "folder")

# case: odd names
# input: größe 2024 (1).csv = "x"
# file: - ü\n.txt = "x"
import shutil

_ = shutil.copyfile("größe 2024 (1).csv", "- ü\\n.txt")

# case: a decomposed name is found by its composed spelling, and listed once
# input: été/café.txt = "old"
# file: été/café.txt = "old and new"
import glob
import os
from pathlib import Path

composed = "\xe9t\xe9/caf\xe9.txt"
given = "e\u0301te\u0301/cafe\u0301.txt"
assert open(composed).read() == open(given).read() == Path("/mnt/data", composed).read_text() == "old"
assert os.path.isfile(composed) and os.path.getsize(composed) == 3
assert glob.glob("*/*") == [given]
assert len(glob.glob("\xe9t\xe9/*")) == len(list(Path("\xe9t\xe9").glob("*.txt"))) == 1
assert not os.path.exists("\xe9t\xe9/caf\xe8.txt")
with open(composed, "a") as file:
    file.write(" and new")

# case: each spelling of two finds its own file
# input: é.txt = "decomposed"
# input: é.txt = "composed"
# value: ('composed', 'decomposed')
open("\xe9.txt").read(), open("e\u0301.txt").read()

# case: a name can be respelled
# input: é.txt = "text"
# file: é.txt = "text"
# value: True
import os

os.rename("e\u0301.txt", "\xe9.txt")
os.listdir() == ["\xe9.txt"]

# case: an input can be imported
# input: helpers.py = "def double(x):\n    return 2 * x\n"
# value: 42
# file: none
import helpers

helpers.double(21)

# case: an input does not shadow the library
# input: colorsys.py = "raise SystemExit(3)"
# value: True
import colorsys

hasattr(colorsys, "rgb_to_hsv")

# case: too many bytes
# status: failed
# error: OSError
# error: No space left
with open("big", "wb") as file:
    for _ in range(9):
        file.write(bytes(1 << 20))

# case: too many bytes in scratch
# status: failed
# error: No space left
with open("/tmp/big", "wb") as file:
    for _ in range(9):
        file.write(bytes(1 << 20))

# case: too many files
# status: failed
# error: OSError
for i in range(101):
    open(f"{i}.txt", "w").close()

# case: removing gives the room back
# file: none
import os

for _ in range(150):
    with open("again", "wb") as file:
        file.write(bytes(100_000))
    os.remove("again")

# case: the system is read-only
# value: []
import os

written = []
for name in (os.__file__, "/new", "/usr/new", "/opt/new", "/mnt/new", "/dev/new"):
    try:
        open(name, "a").close()
        written.append(name)
    except OSError:
        pass
written

# case: a reader beside an open transaction
# value: ([], [(1,)])
import sqlite3

writer, reader = sqlite3.connect("/tmp/db", timeout=0), sqlite3.connect("/tmp/db", timeout=0)
writer.execute("create table t (a)")
writer.execute("insert into t values (1)")
before = reader.execute("select * from t").fetchall()
writer.commit()
before, reader.execute("select * from t").fetchall()

# case: a database in an input
# input: empty.db = ""
# value: [(1,)]
import sqlite3

with sqlite3.connect("empty.db") as db:
    db.execute("create table t as select 1")
sqlite3.connect("empty.db").execute("select * from t").fetchall()
