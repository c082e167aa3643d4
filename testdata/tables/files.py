# case: to_csv writes no formulas
import csv
import io

import mayfly

formulas = ["=1+1", "@SUM(A1)", "+A1", "-2+3", "-A1", " =1", "\t=1", "\r=1", "\n=1", "\uff1d1"]
harmless = ["-5", "+4930123456", "-1,200.5", "-1e-3", "-5%", "-", "a=b", "'=1"]
cells = formulas + harmless
table = mayfly.Table({"=name": cells, "n": [-1.5] * len(cells)}, {"=name": "text", "n": "float"})


def rows_of(text):
    return list(csv.reader(io.StringIO(text, newline="")))


escaped = ["'" + cell for cell in formulas] + harmless
assert rows_of(table.to_csv()) == [["'=name", "n"], *([cell, "-1.5"] for cell in escaped)]
assert rows_of(table.to_csv(escape_formulas=False)) == [["=name", "n"], *([cell, "-1.5"] for cell in cells)]

mayfly.read_csv(io.StringIO("a,n\n=1+1,-2\n")).to_csv("out.csv")
assert open("out.csv").read() == "a,n\n'=1+1,-2\n"

# case: a file that fails halfway leaves nothing in the next
# value: ['b']
import io

import mayfly


class Failing(io.StringIO):
    def read(self, size):
        if self.tell() > 0:
            raise OSError("it broke off")
        return super().read(size)


try:
    mayfly.read_csv(Failing("a\n1\n"))
except OSError:
    pass
mayfly.read_csv(io.StringIO("b\n2\n")).columns
