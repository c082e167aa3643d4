"""Rewrites the little Fortran 90 that LAPACK uses as the Fortran 77 that f2c reads.

This is no compiler. What it does not know it leaves alone, and f2c then refuses it.
"""

import itertools
import math
import re
from collections.abc import Iterator
from pathlib import Path

# f2c refuses a routine that calls itself, so such a call has this after the name.
RECURSION_SUFFIX = "ITSELF"

# Fortran 77 has no local array of variable size. This size stands for that of the only one.
LARGER_OF_M_AND_N = 987654

# What the inquiry functions give for each precision.
SINGLE = {"DIGITS": 24, "MINEXPONENT": -125, "MAXEXPONENT": 128, "RADIX": 2}
DOUBLE = {"DIGITS": 53, "MINEXPONENT": -1021, "MAXEXPONENT": 1024, "RADIX": 2}
INQUIRY = r"\b(DIGITS|MINEXPONENT|MAXEXPONENT|RADIX|EPSILON|TINY|HUGE) *\( *(ZERO|0[\w.+]*) *\)"

# Each of these rewrites a statement by itself. The functions that they bring in are in f2c.h.
REWRITES = [
    (r"^INTRINSIC\b.*|^USE LA_XISNAN$", ""),
    (r"^END (SUBROUTINE|FUNCTION)\b.*", "END"),
    (r", *INTENT *\( *\w+ *\)", ""),
    (r"^(.*), *EXTERNAL *::(.*)", r"\1 \2\nEXTERNAL \2"),
    (r"::", " "),
    (r"^CHARACTER\(1\)", "CHARACTER"),
    (r"\bLA_ISNAN *\( *(\w+) *\)", r"(\1.NE.\1)"),
    (r"\bCEILING *\(", "CEILING(0D0+"),
    (r"\bEXPONENT *\(", "EXPONENT(0D0+"),
    (r"MAXVAL\( (\w+)\( (.*?):(.*?) \) \)", r"\1(\2-1+MAXLOC( \1( \2:\3 ), 1 ))"),
    (r"MAXLOC\( (\w+)\( (.*?):(.*?) \), 1 \)", r"MAXLOC(\1(\2), \3-(\2)+1)"),
    (r"WNRM\( MAX\( M, N \) \)", f"WNRM({LARGER_OF_M_AND_N})"),
    (r"^H = B\(", "H( 1:2, 1:3 ) = B("),
]

# In Fortran 90 these keep the precision of a COMPLEX*16. In Fortran 77 they do not.
DOUBLE_REWRITES = [(r"\bREAL *\(", "DBLE("), (r"\bAIMAG *\(", "DIMAG(")]

# The integers that a rewritten routine may have to declare.
NEW_INTEGERS = r"\b(?:CEILING|EXPONENT|MAXLOC|SECTION\d)\b"

# The arrays that LAPACK assigns to by the section. Any other name with a colon is a string.
SECTION_ASSIGNMENT = r"(IF\( \w+ \) )?(?P<target>([IR]?WORK|[AHSZ])\([^=]*:[^=]*\)) = .*"
SECTION = r"([\w+*-]+):([\w+*-]+)"


def lines_of_code(path: Path) -> Iterator[str]:
    """Yields the lines without their comments, and without what is only for OpenMP."""
    for_openmp = False
    for line in path.read_text(encoding="latin-1").splitlines():
        if line.startswith("#"):
            for_openmp = line.startswith("#if defined(_OPENMP)")
            continue
        if for_openmp or (path.suffix != ".f90" and line[:1] in "*Cc"):
            continue
        code = line.partition("!")[0].rstrip()
        if code:
            yield code


def read_statements(path: Path) -> list[str]:
    """Returns each statement on one line, in capitals but for its strings."""
    if path.suffix == ".f90":
        text = re.sub(r"&\n", "", "\n".join(lines_of_code(path)))
    else:
        text = re.sub(r"\n {5}[^ 0] *", " ", "\n".join(line[:72] for line in lines_of_code(path)))
    parts = text.split("'")
    parts[::2] = [part.upper() for part in parts[::2]]
    return [line.strip() for line in "'".join(parts).splitlines()]


def literal(value: float, double: bool) -> str:
    if isinstance(value, int):
        return f"({value})"
    return f"{value:.17E}".replace("E", "D" if double else "E")


def answer_inquiries(statement: str, double: bool) -> str:
    """Replaces the likes of EPSILON(ZERO) with their values."""
    model = DOUBLE if double else SINGLE
    epsilon = 2.0 ** (1 - model["DIGITS"])
    answers = model | {
        "EPSILON": epsilon,
        "TINY": 2.0 ** (model["MINEXPONENT"] - 1),
        "HUGE": (2 - epsilon) * 2.0 ** (model["MAXEXPONENT"] - 1),
    }
    return re.sub(INQUIRY, lambda call: literal(answers[call[1]], double), statement)


def evaluate_constants(statements: list[str], double: bool) -> dict[str, float]:
    """Returns the values of the parameters of one precision. None has an imaginary part."""
    kind = "[WD]P" if double else "[WS]P"
    functions = {"MAX": max, "SQRT": math.sqrt, "CEILING": math.ceil, "FLOOR": math.floor}
    values: dict[str, float] = {}
    for statement in statements:
        found = re.match(rf"(?:REAL|COMPLEX)\({kind}\), PARAMETER :: (\w+) *=(.*)", statement)
        if not found:
            continue
        expression = answer_inquiries(found[2], double)
        expression = re.sub(r"(?<=\d)D(?=[+-])", "E", expression)
        expression = re.sub(rf"_{kind}\b|, *{kind}\b|\bREAL|, 0\.0_{kind}", "", expression)
        values[found[1]] = float(eval(expression, dict(functions), values))
    return values


def resolve_kinds(path: Path, statements: list[str], double: bool) -> Iterator[str]:
    """Gives a .f90 file plain types, and numbers in place of its named constants."""
    constants = evaluate_constants(statements, double)
    real = "DOUBLE PRECISION" if double else "REAL"
    for statement in statements:
        if statement.startswith("USE LA_CONSTANTS"):
            module = evaluate_constants(read_statements(path.with_name("la_constants.f90")), double)
            imported = re.findall(r"(\w+)(?:=>(\w+))?", statement.partition("ONLY:")[2])
            constants |= {ours: module[theirs or ours] for ours, theirs in imported if ours != "WP"}
            continue
        if ", PARAMETER ::" in statement:
            continue
        statement = statement.replace("REAL(WP)", real)
        statement = statement.replace("COMPLEX(WP)", "COMPLEX*16" if double else "COMPLEX")
        for name, value in constants.items():
            statement = re.sub(rf"\b{name}\b", literal(value, double), statement)
        yield statement


def replace_loop_jumps(statements: list[str]) -> Iterator[str]:
    """Turns EXIT and CYCLE into GO TO."""
    loops: list[tuple[str, int]] = []  # each open loop's own label, and the first of two of ours
    for number, statement in enumerate(statements):
        label, body = re.split(r"(?!\d) *", statement, maxsplit=1)
        if opened := re.match(r"DO +(\d*)", body):
            loops.append((opened[1], 50000 + 2 * number))
        elif jump := re.search(r"\b(CYCLE|EXIT)$", body):
            target = loops[-1][1] + (jump[1] == "EXIT")
            statement = statement.removesuffix(jump[1]) + f"GO TO {target}"

        ends_loop = re.fullmatch(r"END *DO", body) or (loops and label and label == loops[-1][0])
        if not ends_loop:
            yield statement
            continue
        _, ours = loops.pop()
        yield from (f"{ours} CONTINUE", statement, f"{ours + 1} CONTINUE")


def replace_sections(statement: str) -> list[str]:
    """Turns an assignment to a section of an array into loops."""
    found = re.fullmatch(SECTION_ASSIGNMENT, statement)
    if not found:
        return [statement]

    def one_element(subscripts: re.Match[str]) -> str:
        numbers = itertools.count()
        return re.sub(SECTION, lambda part: f"{part[1]}+SECTION{next(numbers)}", subscripts[0])

    # The loops run backwards, since the right side may use the section's first element throughout.
    bounds = enumerate(re.findall(SECTION, found["target"]))
    loops = [f"DO SECTION{n} = {last}-({first}), 0, -1" for n, (first, last) in bounds]
    assignment = re.sub(r"\([^()]*\)", one_element, statement)
    return [*loops, assignment, *["END DO"] * len(loops)]


def declare_new_integers(statements: list[str]) -> list[str]:
    names = sorted(set(re.findall(NEW_INTEGERS, "\n".join(statements))))
    heading = 2 if statements[1].startswith("IMPLICIT") else 1
    return [*statements[:heading], *(f"INTEGER {name}" for name in names), *statements[heading:]]


def hide_recursion(statements: list[str]) -> list[str]:
    found = re.match(r"RECURSIVE (SUBROUTINE (\w+).*)", statements[0])
    if not found:
        return statements
    name = found[2]
    body = [re.sub(rf"(?<!')\b{name}\b", name + RECURSION_SUFFIX, line) for line in statements[1:]]
    return [found[1], *body]


def fixed_form(statement: str) -> str:
    label, body = re.split(r"(?!\d) *", statement, maxsplit=1)
    pieces = [body[start : start + 66] for start in range(0, len(body), 66)]
    return f"{label:5} " + "\n     $".join(pieces) + "\n"


def convert(path: Path) -> str:
    """Returns a source file of LAPACK as Fortran 77."""
    double = path.name[0] in "dz"
    statements = hide_recursion(read_statements(path))
    if path.suffix == ".f90":
        statements = list(resolve_kinds(path, statements, double))
    if any(statement.endswith(("EXIT", "CYCLE")) for statement in statements):
        statements = list(replace_loop_jumps(statements))

    text = answer_inquiries("\n".join(statements), double)
    for pattern, replacement in REWRITES + (DOUBLE_REWRITES if double else []):
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    statements = [new for old in text.splitlines() if old for new in replace_sections(old)]
    return "".join(map(fixed_form, declare_new_integers(statements)))
