# case: JSON inputs are tables
# input: people.json = "[{\"id\": 1, \"home\": {\"city\": \"Oslo\"}}, {\"id\": 2, \"home\": {\"city\": \"Rome\"}}]"
# input: visits.jsonl = "{\"id\": 2, \"day\": \"2024-02-29\"}\n"
import datetime

import mayfly

joined = mayfly.sql('SELECT "home.city" AS city FROM people JOIN visits USING (id)')
assert list(joined) == [{"city": "Rome"}]
assert mayfly.read_table("visits.jsonl")[0] == {"id": 2, "day": datetime.date(2024, 2, 29)}

# case: a file that the code has written is known by its name too
# error: ValueError: notes.md: it is not a table that mayfly reads, but Markdown
import mayfly

with open("one.jsonl", "w") as file:
    file.write('{"id": 1, "items": [{"n": 2}]}')
assert mayfly.read_table("one.jsonl").columns == ["id", "items"]
with open("notes.md", "w") as file:
    file.write("One, two.")
mayfly.read_table("notes.md")

# case: a name means the CSV file if there are several
# input: a.csv = "n\n1\n"
# input: a.json = "[{\"n\": 2}]"
import mayfly

assert mayfly.sql("SELECT n FROM a")["n"] == [1]
assert mayfly.sql("SELECT n FROM 'a.json'")["n"] == [2]

# case: a sheet is refused where there is no workbook
# input: a.csv = "n\n1\n"
# error: OperationalError: sheet was given, and the query names no workbook
import mayfly

mayfly.sql("SELECT n FROM a", sheet="2024")

# case: a formula's text from any format stays text in CSV
# input: a.json = "[{\"=name\": \"=1+1\", \"mixed\": \"@a\"}, {\"=name\": \"x\", \"mixed\": -1}]"
import mayfly

assert mayfly.read_table("a.json").to_csv() == "'=name,mixed\n'=1+1,'@a\nx,-1\n"
