"""Translates Fortran routines to C: translate.py NAME.list.

The list has a source file on each line. This writes NAME.c, and NAME.h with the prototypes.

f2c does the work, and this changes its calling convention to the one that scipy expects, since
WebAssembly forgives no difference: a subroutine returns void, and no lengths follow arguments of
a single character.
"""

import re
import subprocess
import sys
from pathlib import Path

import fortran77

# Locals are automatic, as recursion needs, and REAL stays float. A name that is not declared is an
# error, where Fortran 77 would make it a variable with no value. The rest enlarge f2c's tables.
F2C = ["f2c", "-w", "-A", "-a", "-R", "-u", "-Nx4000", "-Nn4000", "-NL2000", "-NC1000", "-Nq4000"]

DEFINITION = re.compile(
    r"^(?P<result>\w[\w ]*) (?P<name>\w+_)\((?P<parameters>[^{};]*)\)\n\{\n(?P<body>.*?)^\}",
    re.MULTILINE | re.DOTALL,
)


def run_f2c(sources: list[Path]) -> str:
    fortran = "".join(map(fortran77.convert, sources))
    result = subprocess.run(F2C, input=fortran, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"f2c refused one of {sources[0]} to {sources[-1]}:\n{result.stderr}")
    return result.stdout


def tidy(code: str) -> str:
    # All calls are checked against one header, in place of what f2c guessed from each.
    code = re.sub(r"^    extern [^;]*;\n", "", code, flags=re.MULTILINE)
    code = re.sub(r"/\* Builtin functions \*/\n(.+\n)+", "", code)

    code = re.sub(r"^/\* Subroutine \*/ int|^/\* .* \*/ VOID", "void", code, flags=re.MULTILINE)
    code = code.replace("return 0;", "return;")

    # A name with an underscore in it gets two more from f2c, and one from other compilers.
    code = re.sub(r"(\w)__\(", r"\1_(", code)
    code = re.sub(rf"{fortran77.RECURSION_SUFFIX.lower()}_\(", "_(", code)
    return code.replace(f"[{fortran77.LARGER_OF_M_AND_N}]", "[max(1, max(*m, *n))]")


def declare(definition: re.Match[str]) -> str:
    """Returns a routine's prototype, and a macro that drops the lengths if it uses none."""
    name = definition["name"]
    parameters = [" ".join(each.split()) for each in definition["parameters"].split(",")]
    lengths = [each.split()[1] for each in parameters if each.startswith("ftnlen")]
    if not lengths or any(length in definition["body"] for length in lengths):
        return f"{definition['result']} {name}({', '.join(parameters)});\n"

    kept = parameters[: -len(lengths)]
    places = ", ".join(f"a{place}" for place in range(len(kept)))
    return (
        f"{definition['result']} {name}({', '.join(kept)});\n"
        f"#define {name}({places}, ...) {name}({places})\n"
    )


def main(listing: Path) -> None:
    sources = [Path(line) for line in listing.read_text().splitlines()]
    code = tidy(run_f2c(sources))
    listing.with_suffix(".c").write_text(code)
    listing.with_suffix(".h").write_text("".join(map(declare, DEFINITION.finditer(code))))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
