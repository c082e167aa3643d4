# case: the host gives SQLite's own answers to generated queries
import csv
import datetime
import random
import re
import sqlite3

import mayfly
from mayfly._tables import database

SEED = 1
# How many queries to try on tables of how many rows. The larger is cut into batches, which workers share.
ROUNDS = [(1000, 70), (20, 70_000)]

r = random.Random(SEED)
one = r.choice
WORDS = ["a", "A", "ab", "Ab c", " b ", "é", "É", "été", "zz", "a%b", "it's", "x_y"]
WORDS += ["long " * 5 + "a", "long " * 5 + "b"]


def day():
    return datetime.date(2019, 12, 25) + datetime.timedelta(r.randrange(1900))


CELLS = {
    "k": lambda: r.randrange(5),
    "i": lambda: r.randrange(-9, 30),
    "wide": lambda: r.randrange(-(10**12), 10**12),
    "huge": lambda: one([0, 1, 2**53, 2**53 + 1, 2**62, -(2**62), 2**63 - 1, 1 - 2**63]),
    "price": lambda: r.randrange(-500, 50_000) / 100,
    "f": lambda: one([0.0, -0.0, 0.5, 1.0, -1.5, 2.0, 2.675, 0.125, 7.0, 1e-7]),
    "wild": lambda: one([1e300, -1e300, 1.0, 2.0**53, 1e16, 0.1, 1.7e308]),
    "t": lambda: one(WORDS),
    "name": lambda: "".join(r.choices("abcé", k=6)),
    "flag": lambda: one(["true", "false"]),
    "d": day,
    "at": lambda: f"{day()} {r.randrange(24):02}:{r.randrange(60):02}:{r.randrange(60):02}",
}


def write_table(name, rows):
    with open(name + ".csv", "w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["n", *CELLS])
        for n in range(rows):
            gaps = 0.15 if n % 3000 < 1500 else 0  # so that some batches have no NULL
            writer.writerow([n, *(None if r.random() < gaps else cell() for cell in CELLS.values())])
    return mayfly.read_csv(name + ".csv")


class Query:
    """Mostly makes sense of its types, and sometimes does not."""

    def __init__(self):
        self.parameters = {}
        self.prefixes = [""]

    def column(self, names):
        return one(self.prefixes) + one(names.split())

    def constant(self, *values):
        value = one(values)
        if r.random() < 0.2:
            name = f"p{len(self.parameters)}"
            self.parameters[name] = value
            return ":" + name
        if isinstance(value, str):
            return "'" + value.replace("'", "''") + "'"
        return "NULL" if value is None else repr(value)

    def integer(self, depth):
        if depth <= 0:
            return self.column("k i n wide flag") if r.random() < 0.75 else self.constant(0, 1, 2, -3, 7)
        d = depth - 1
        return one([
            lambda: self.integer(0),
            lambda: f"({self.integer(d)} {one('+-*/%')} {self.integer(d)})",
            lambda: f"cast({one([self.number, self.text])(d)} as integer)",
            lambda: f"length({self.text(d)})",
            lambda: f"instr({self.text(d)}, {self.text(0)})",
            lambda: f"({self.condition(d)})",
            lambda: f"(strftime('%{one('YmdjwW')}', {self.time(d)}) + 0)",
            lambda: f"unixepoch({self.time(d)})",
        ])()

    def number(self, depth):
        if r.random() < 0.04:
            return one([self.column("huge wild"), self.column("huge wild"), self.text(0), "NULL"])
        if depth <= 0:
            return one([self.column("price f"), self.integer(0), self.integer(0), self.constant(0.5, 2.0, -1.25, 1e3)])
        d = depth - 1
        return one([
            lambda: self.column("price f"),
            lambda: self.integer(depth),
            lambda: f"({self.number(d)} {one('+-*/')} {self.number(d)})",
            lambda: f"({self.number(d)} {one('+-*/')} {self.number(d)})",
            lambda: f"{one('abs round floor ceil trunc sqrt - +'.split())}({self.number(d)})",
            lambda: f"round({self.number(d)}, {one([-1, 0, 1, 2, 2, 3])})",
            lambda: f"pow({self.column('k i')}, 2)",
            lambda: f"cast({self.number(d)} as {one(['real', 'double', 'int'])})",
            lambda: f"julianday({self.time(d)})",
            lambda: self.choice(self.number, d),
            lambda: self.choice(self.number, d),
        ])()

    def choice(self, kind, d):
        otherwise = one(["", f"else {kind(0)}"]) if r.random() < 0.3 else f"else {kind(d)}"
        subject = one([self.number, self.text])
        return one([
            lambda: f"case when {self.condition(d)} then {kind(d)} {otherwise} end",
            lambda: f"case when {self.condition(0)} then {kind(0)} when {self.number(0)} then NULL {otherwise} end",
            lambda: f"case {subject(0)} when {subject(0)} then {kind(d)} when {subject(0)} then {kind(0)} end",
            lambda: f"{one('coalesce ifnull nullif min max'.split())}({kind(d)}, {kind(d)})",
            lambda: f"{one('coalesce min max'.split())}({kind(0)}, {kind(0)}, {kind(0)})",
            lambda: f"iif({self.condition(d)}, {kind(d)}, {kind(d)})",
        ])()

    def time(self, depth):
        if depth <= 0 or r.random() < 0.6:
            return self.column("d at")
        modifiers = ["start of month", "start of year", "start of day", "+1 month", "-13 months", "-6 days", "1 year"]
        modifier = self.constant(*modifiers, "weekday 0", "weekday 3", "+30 hours", "-90 minutes")
        return f"{one(['date', 'datetime'])}({self.time(depth - 1)}, {modifier})"

    def text(self, depth):
        if depth <= 0:
            return self.column("t t name d") if r.random() < 0.75 else self.constant(*WORDS, "", "7", "2021-06-01")
        d = depth - 1
        return one([
            lambda: self.text(0),
            lambda: f"{one('lower upper trim ltrim rtrim'.split())}({self.text(d)})",
            lambda: f"{one('trim ltrim rtrim'.split())}({self.text(d)}, {self.constant('aé', ' l', '')})",
            lambda: f"substr({self.text(d)}, {r.randrange(-7, 7)}{one(['', f', {r.randrange(-4, 8)}'])})",
            lambda: f"substr({self.text(d)}, {self.column('i k')}, {self.column('i k')})",
            lambda: f"replace({self.text(d)}, {self.constant('a', 'é', 'ab')}, {self.text(0)})",
            lambda: f"({self.text(d)} || {one([self.text, self.integer])(d)})",
            lambda: f"cast({self.integer(d)} as text)",
            lambda: f"strftime({self.constant('%Y-%m', '%j %w %u %W', '%d/%H:%M:%S%%', '%s %R')}, {self.time(d)})",
            lambda: f"{one(['date', 'time', 'datetime'])}({self.time(depth)})",
            lambda: self.choice(self.text, d),
        ])()

    def condition(self, depth):
        kind = one([self.number, self.number, self.text])
        d = max(depth - 1, 0)
        negated = one(["", "", "not "])
        simple = [
            lambda: f"{kind(d)} {one('= != <> < <= > >='.split())} {kind(d)}",
            lambda: f"{self.column('k i price f')} {one('= < > >='.split())} {self.constant(1, 2.0, 7, '2', '0.5')}",
            lambda: f"{self.column('t d')} {one('= < >'.split())} {self.constant('a', 'ab', '2022', 2022)}",
            lambda: f"{kind(d)} {one(['is null', 'is not null', 'notnull'])}",
            lambda: f"{kind(0)} {one(['is', 'is not', 'is distinct from', 'is not distinct from'])} {kind(0)}",
            lambda: f"{kind(d)} {negated}between {kind(0)} and {kind(0)}",
            lambda: f"{self.number(d)} {negated}in ({self.listed(0, 1, 2, 7, -3, 2, 1, '1', None)})",
            lambda: f"{self.text(d)} {negated}in ({self.listed(*WORDS, None)})",
            lambda: f"{self.text(d)} {negated}like {self.constant('a%', '%B%', '_', '%é', '_t_', '%a_b%c', 'É')}",
            lambda: f"{self.column('i price')} > (select {one(['avg', 'min', 'count'])}(y.i) from y)",
            lambda: f"{self.column('k i')} {negated}in (select y.i from y where y.n < {r.randrange(20)})",
        ]
        if depth <= 0 or r.random() < 0.5:
            return one(simple)()
        return f"{negated}({self.condition(d)} {one(['and', 'and', 'or'])} {self.condition(d)})"

    def listed(self, *values):
        return ", ".join(self.constant(*values) for _ in range(one([1, 2, 3, 12])))

    def anything(self):
        if r.random() < 0.5:
            return self.column("k k i t t f flag d name price wide")
        return one([self.number, self.text])(one([1, 1, 2, 3]))

    def aggregate(self):
        value = self.number(one([0, 0, 1, 2]))
        call = one([
            lambda: "count(*)",
            lambda: f"{one('count min max'.split())}({one(['', '', 'distinct '])}{self.anything()})",
            lambda: f"{one('sum avg total'.split())}({one(['', '', '', 'distinct '])}{value})",
            lambda: f"{one('sum avg total'.split())}({value})",
            lambda: f"{one('median stddev var_pop variance stddev_pop'.split())}({value})",
            lambda: f"quantile({value}, {one([0, 0.25, 0.9, 1])})",
            lambda: f"{one('corr covar_samp covar_pop'.split())}({value}, {self.number(0)})",
        ])()
        if r.random() < 0.1:
            return f"{call} filter (where {self.condition(1)})"
        return one([call, call, call, f"coalesce({call}, {call})", f"({call} is null)"])

    def source(self):
        shape = r.random()
        if shape < 0.65:
            return "x"
        if shape < 0.75:
            return f"(select * from x where {self.condition(1)} {one(['', '', 'order by i desc, t limit 30'])}) x"
        self.prefixes = ["y."]
        narrowed = one(["", f"and {self.condition(0)}"])
        self.prefixes = ["x.", "y."]
        key = one("i i n t f name d".split())
        return one([
            f"x {one(['', 'left'])} join y on x.{key} = y.{key} {narrowed}",
            f"x {one(['', 'left'])} join y using ({key}, k)",
            f"y {one(['', 'left'])} join x on lower(x.t) = y.t and y.i = x.f + 1",
            "x left join y on x.i = y.n join y z on z.n = x.k",
            "x, (select * from y order by n limit 1) y",
        ])

    def ending(self, terms):
        ways = ["", "", "desc", "desc", "nulls last", "desc nulls first"]
        chosen = r.sample(terms, min(len(terms), one([0, 1, 1, 2, 3])))
        if chosen and len(self.prefixes) == 2 and "x.n" in terms:
            chosen += ["x.n", "y.n"]
        order = "order by " + ", ".join(f"{term} {one(ways)}" for term in chosen) if chosen else ""
        return order + " " + one(["", "", "limit 3", "limit 4 offset 2", "limit 0", "limit -1", "limit 1, 50"])

    def named(self, expressions):
        aliases = [one(["", "", f" as c{i}", f" /* {i} */"]) for i in range(len(expressions))]
        terms = [alias[4:] if "as" in alias else str(i + 1) for i, alias in enumerate(aliases)]
        return ", ".join(map(str.__add__, expressions, aliases)), terms

    def select(self):
        source = self.source()
        # For these, SQLite may go through the table once for each alternative.
        k, t = self.column("k"), self.column("t")
        alternatives = one([f"{k} in (3, 1)", f"{k} = 3 or {t} = 'a'"])
        condition = one([alternatives, *(self.condition(depth) for depth in (0, 1, 1, 2, 2))])
        source += one(["", f" where {condition}", f" where {condition}"])
        values = [self.anything() for _ in range(one([1, 1, 2, 3]))]
        measures = [self.aggregate() for _ in range(one([1, 1, 2]))]
        shape = one("rows rows distinct total groups groups groups window nested".split())
        if shape == "rows":
            columns, terms = self.named(values)
            others = [self.anything(), "x.n"]
            return f"select {columns}{one(['', '', ', x.*', ', *'])} from {source} {self.ending(terms + others)}"
        if shape == "distinct":
            columns, terms = self.named(values)
            return f"select distinct {columns} from {source} {self.ending(terms)}"
        if shape == "total":
            return f"select {self.named(measures)[0]} from {source}"
        if shape == "window":
            partition = one(["", f"partition by {values[0]}"])
            ranking = one(["row_number", "rank", "dense_rank"])
            order = one(["", f"order by {self.anything()}", f"order by {self.anything()} desc"])
            inner = f"select x.n, {ranking}() over ({partition} {order}) place from {source}"
            by_count = f"select {values[0]}, {ranking}() over (order by count(*)) from {source} group by 1"
            return one([
                f"{inner} {self.ending(['place', '1'])}",
                f"select * from ({inner}) where place <= 2",
                f"{by_count} {self.ending(['1', '2'])}",
            ])
        if shape == "nested":
            inner = f"select {values[0]} a, {measures[0]} b, count(*) c from {source} group by 1"
            outer = one([
                "select c, count(*), max(b) from g group by c",
                "select A, b from g where c > 1 order by c",
                "select distinct c, b from g order by 1, 2",
                "select g.a, h.c from g join g h on g.a = h.a order by 1",
            ])
            return f"with g as ({inner}) {outer}"
        columns, terms = self.named(values + measures)
        keys = ", ".join(one(pair) for pair in zip(values, terms))
        having = one(["", "", "having count(*) > 1", f"having {self.aggregate()} > 1", f"having {values[0]} notnull"])
        return f"select {columns} from {source} group by {keys} {having} {self.ending([*terms, 'count(*)'])}"


def outcome(sql, parameters, tables, ask_host):
    database.answer_on_host = ask_host
    try:
        answer = mayfly.sql(sql, parameters, **tables)
    except sqlite3.Error as error:
        return repr(error)
    columns = [answer[name] for name in answer.columns]
    return answer.types, answer.columns, columns, [list(map(type, column)) for column in columns]


real_host = database.answer_on_host
answered = []


def counting_host(*args):
    answer = real_host(*args)
    if answer is not None:
        answered.append(answer)
    return answer


def check(tables):
    query = Query()
    sql = query.select()
    parameters = query.parameters
    if r.random() < 0.5:
        parameters = [parameters[name] for name in re.findall(r":(p\d+)", sql)]
        sql = re.sub(r":p\d+", "?", sql)
    answered.clear()
    ours = outcome(sql, parameters, tables, counting_host)
    if answered:
        theirs = outcome(sql, parameters, tables, lambda *args: None)
        assert ours == theirs, f"{sql}\n{parameters}\n{str(ours)[:600]}\n{str(theirs)[:600]}"
    return len(answered)


for queries, rows in ROUNDS:
    tables = {"x": write_table("x", rows), "y": write_table("y", 30)}
    on_host = sum(check(tables) for _ in range(queries))
    assert on_host > 0.55 * queries, f"the host answered only {on_host} of {queries}"
