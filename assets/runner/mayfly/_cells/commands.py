"""Lines for a shell. There is none, so only a request to install what is here can succeed."""

import re
import shlex

from mayfly import _host
from mayfly._cells.usage import UsageError

SEPARATORS = ("&&", ";", "&")
PIPES = ("|", "||")

# A command's words come after these, if it is to install packages.
INSTALLER = re.compile(
    r"""(?x) (sudo\ )? (\S*python[\d.]*\ (-\w\ )*?-m\ )?
    ( (uv\ )?(\S*/)?pip[\d.]* | conda | mamba | micromamba ) \ (-\S+\ )* install (\ |$)
    | (uv|poetry)\ add (\ |$)"""
)
# In a shell, pandas>=2 would be one of these too. The author means a version.
REDIRECTION = re.compile(r"(?<!\S)(?:[12&]?>>?|<)(?!=)\s*\S+")
REQUIREMENT = re.compile(r"(?:[\w-]+::)?([A-Za-z0-9][\w.-]*)\s*(\[.*?\])?\s*([(<>=!~;@].*)?")

REQUIREMENT_FILES = ("-r", "--requirement", "--file")
TAKE_A_VALUE = """
    -c --constraint --channel -i --index-url --extra-index-url --index --default-index -f
    --find-links -t --target --prefix -p --python --root -n --name --trusted-host --timeout
    --default-timeout --retries --proxy --cache-dir --only-binary --no-binary --upgrade-strategy
    --progress-bar --root-user-action --log --platform --python-version
""".split()

# What to write instead of each of these commands.
ADVICE = {
    "ls dir find tree": "use %ls, os.listdir() or glob.glob()",
    "pwd": "use os.getcwd()",
    "cd": "use os.chdir(folder)",
    "cat less more": "use print(open(name).read())",
    "head": "use print(*open(name).readlines()[:10], sep='')",
    "tail": "use print(*open(name).readlines()[-10:], sep='')",
    "wc": "use sum(1 for line in open(name))",
    "grep sed awk cut sort uniq": "loop over open(name), and use re",
    "echo printf": "use print(), or open(name, 'w').write(text)",
    "mkdir": "use os.makedirs(folder, exist_ok=True)",
    "rm rmdir": "use os.remove(name) or shutil.rmtree(folder)",
    "cp": "use shutil.copy(source, destination)",
    "mv": "use shutil.move(source, destination)",
    "touch": "use pathlib.Path(name).touch()",
    "du stat file": "use os.stat(name), or open(name, 'rb').read(100)",
    "unzip tar gunzip": "use shutil.unpack_archive(name), or gzip",
    "zip gzip": "use shutil.make_archive(), zipfile or gzip",
    "env export printenv": "use os.environ",
    "date": "use datetime.datetime.now()",
    "python python3 pytest": "send the code itself, or import the file; sys.version is the version",
    "wget curl git kaggle gdown": "there is no network either, so pass the data in as a file",
    "pip pip3 conda uv": "import a package to see if it is here, and print its __version__",
    "apt apt-get yum brew npm sudo": "no program can be installed or run, so use Python alone",
}
GENERAL_ADVICE = "do the work in Python, where os, shutil, pathlib and glob cover files"


def advice_for(program: str) -> str | None:
    return next((text for programs, text in ADVICE.items() if program in programs.split()), None)


def run(line: str) -> None:
    for words in commands_in(line):
        command = " ".join(words)
        installer = INSTALLER.match(command)
        if installer is None:
            program = "pip" if words[1:3] == ["-m", "pip"] else words[0]
            advice = advice_for(program) or GENERAL_ADVICE
            raise UsageError(f"there is no shell to run {command[:100]!r}: {advice}")
        install(words[len(installer[0].split()) :])


def commands_in(line: str) -> list[list[str]]:
    """Returns the words of each command, without what only filters or redirects its output."""
    lexer = shlex.shlex(REDIRECTION.sub("", line), posix=True, punctuation_chars=";&|")
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:
        words = line.split()

    commands: list[list[str]] = [[]]
    is_filter = False
    for word in words:
        if word in SEPARATORS:
            commands.append([])
            is_filter = False
        elif word in PIPES:
            is_filter = True
        elif not is_filter:
            commands[-1].append(word)
    return [command for command in commands if command]


def install(words: list[str]) -> None:
    """Does nothing if every package is on some target. Otherwise the host says what is missing."""
    names = [name_of(requirement) for requirement in requirements_in(words, seen=set())]
    try:
        _host.ask("install", " ".join(names).encode())
    except _host.HostError as error:
        is_advice = error.code == "refused"
        raise UsageError(error.reason if is_advice else "nothing can be installed") from None


def requirements_in(words: list[str], seen: set[str]) -> list[str]:
    requirements = []
    pending = iter(words)
    for word in pending:
        option, _, value = word.partition("=")
        if option in REQUIREMENT_FILES:
            requirements += read_requirements(value or next(pending, ""), seen)
        elif word in TAKE_A_VALUE:
            next(pending, None)
        elif word in ("==", ">=", "<=", "~=", "!="):  # The version follows, as a word of its own.
            next(pending, None)
        elif not word.startswith(("-", "=", ">", "<")):
            requirements.append(word)
    return requirements


def read_requirements(path: str, seen: set[str]) -> list[str]:
    if path in seen:
        return []
    seen.add(path)
    with open(path, encoding="utf-8-sig") as file:
        lines = file.read().replace("\\\n", " ").splitlines()

    words = []
    for line in lines:
        text = line.partition("#")[0].strip()
        words += text.split() if text.startswith("-") else [text.partition(" --")[0]]
    return requirements_in([word for word in words if word], seen)


def name_of(requirement: str) -> str:
    found = REQUIREMENT.fullmatch(requirement.strip())
    if found is None or "://" in requirement or requirement.endswith((".whl", ".gz", ".zip")):
        raise UsageError(
            f"{requirement[:100]!r} cannot be installed, since nothing can: do without it. "
            "The operator can add a wheel with the setting runtime.wheels."
        )
    return found[1]
