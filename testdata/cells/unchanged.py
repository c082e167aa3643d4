"""Checks the translation of cells on the standard library, of which stdin says to take every Nth file."""

import glob
import io
import os
import tokenize

from mayfly._cells.translation import translate


def indented(source):
    """Indents every line that does not start inside a string."""
    in_strings, starts = set(), []
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.type in (tokenize.STRING, tokenize.FSTRING_START):
            starts.append(token.start[0])
        if token.type in (tokenize.STRING, tokenize.FSTRING_END):
            in_strings.update(range(starts.pop() + 1, token.end[0] + 1))
    lines = enumerate(source.split("\n"), 1)
    return "\n".join(line if number in in_strings else "  " + line for number, line in lines)


library = os.path.dirname(glob.__file__)
names = sorted(name for name in glob.glob(library + "/**/*.py", recursive=True) if "site-packages" not in name)
names = [name for name in names if os.path.isfile(name)][:: int(input())]
for name in names:
    source = tokenize.open(name).read()
    assert translate(source) is None, name

    # Round it goes all that a cell may have. The code must come out as it went in, on the same lines.
    cell = translate(f"```python\n  %%time\n{indented(source)}\n  %pwd\n```")
    assert cell.python == f"\n\n{source}\nget_ipython().run_line_magic('pwd', '')\n", name
len(names)
