"""Finding what a docstring says of each parameter, in Google's, numpy's or Sphinx's style."""

import inspect
import re
import textwrap
from collections.abc import Collection

GOOGLE = re.compile(r"^(?:Args|Arguments|Parameters):\n((?:[ \t]+.*\n|\n)+)", re.MULTILINE)
GOOGLE_ENTRY = re.compile(r"\**(\w+) *(?:\(.*?\))?:(.*)", re.DOTALL)
NUMPY = re.compile(r"^Parameters\n-+\n((?:(?!.+\n-+\n).*\n)+)", re.MULTILINE)
NUMPY_ENTRY = re.compile(r"\**(\w+) *(?::[^\n]*)?\n(.*)", re.DOTALL)
SPHINX = re.compile(r"^((?::(?:param|type) .*\n(?:[ \t]+.*\n)*)+)", re.MULTILINE)
SPHINX_ENTRY = re.compile(r":param (?:[^:]* )?(\w+):(.*)", re.DOTALL)
STYLES = [(GOOGLE, GOOGLE_ENTRY), (NUMPY, NUMPY_ENTRY), (SPHINX, SPHINX_ENTRY)]

# An entry goes on until the next line that is not indented.
ENTRY = re.compile(r"^\S.*\n(?:[ \t]+.*\n|\n)*", re.MULTILINE)


def split(docstring: str, names: Collection[str]) -> tuple[str, dict[str, str]]:
    """Return the docstring without its list of parameters, and the text for each of those.

    A list that is not wholly understood stays in the docstring, so nothing is lost.
    """
    text = inspect.cleandoc(docstring) + "\n"
    for section_pattern, entry_pattern in STYLES:
        section = section_pattern.search(text)
        if section is None:
            continue
        entries = ENTRY.findall(textwrap.dedent(section[1]))
        matches = [entry_pattern.match(each) for each in entries if not each.startswith(":type ")]
        about = {match[1]: " ".join(match[2].split()) for match in matches if match}
        if len(about) == len(matches) and all(name in names for name in about):
            return (text[: section.start()] + text[section.end() :]).strip(), about
    return text.strip(), {}
