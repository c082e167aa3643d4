# case: notes are in the JSON of a table
# input: a.csv = "x\n$5\n"
# json: {"columns":["x"],"rows":[[5]],"total_rows":1,"notes":["a: column \"x\" is read as numbers without their \"$\", so \"$5\" is 5: types={name: \"text\"} keeps the cells as they are"]}
# value: "x\n5\nnote: a: column \"x\" is read as numbers without their \"$\", so \"$5\" is 5: types={name: \"text\"} keeps the cells as they are"
import mayfly

mayfly.sql("select x from a")

# case: each note that matters is written once
# input: a.csv = "price,zip\n$5,01234\n"
import contextlib
import io

import mayfly


def written_by(call):
    with contextlib.redirect_stderr(io.StringIO()) as stderr:
        call()
    return stderr.getvalue().splitlines()


assert written_by(lambda: mayfly.sql("select count(*) from a")) == []
(line,) = written_by(lambda: mayfly.sql("select sum(price) from a"))
assert line.startswith('a.csv: column "price"')
(line,) = written_by(lambda: mayfly.read_csv("a.csv", amounts=True))
assert line.startswith('a.csv: column "zip"')
assert written_by(lambda: mayfly.sql("select * from t", t=mayfly.sql("select * from a"))) == []

from_an_earlier_step = mayfly.Table({"n": [1]}, {"n": "integer"}, ["a row was skipped"])
assert written_by(lambda: mayfly.sql("select n from t", t=from_an_earlier_step)) == ["t: a row was skipped"]

# case: stray quotes
# input: stray-quotes.tsv = "id\tremark\tscore\n1\t\"good value\t5\n2\tfine\t4\n3\tfits a screen of 27\"\t3\n4\tok\t2\n"
# stderr: stray-quotes.tsv: a quote on line 2 was kept as text
# value: 4
import mayfly

len(mayfly.read_csv("stray-quotes.tsv"))

# case: a guessed encoding
# input: ru.csv = "\xe3\xee\xf0\xee\xe4;n\n\xcc\xee\xf1\xea\xe2\xe0;12\n"
# stderr: ru.csv: it is not UTF-8, and was read as windows-1252, which is a guess
# stderr: encoding="cp1251"
# value: (12, ['город', 'n'])
import mayfly

mayfly.sql("select sum(n) n from ru")["n"][0], mayfly.read_csv("ru.csv", encoding="cp1251").columns
