"""The wheels, and the archive."""

import platform
import re
import resource
import sys
import time
import zipfile
from pathlib import Path

import pytest
import wheels
from conftest import ARCHITECTURE, DIST, ROOT, Newcomer, made, run

SYSTEM = "linux" if sys.platform == "linux" else "macosx"
T_TEST = "from scipy import stats; round(float(stats.ttest_1samp([1, 2, 3], 0).statistic), 3)"


def readme_example() -> tuple[str, str]:
    """Return the README's program for a private server, and the output that it shows."""
    blocks = r"```python file=units.py.*?\n(.*?)```.*?\$ python units.py\n(.*?)```"
    example = re.search(blocks, (ROOT / "README.md").read_text(), re.DOTALL)
    assert example
    return example[1].replace("examples/", ""), example[2]


def command_wheel() -> Path:
    return made(f"mayfly_sandbox-*{SYSTEM}*{platform.machine()}.whl")


def clocks() -> tuple[float, float]:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.monotonic(), children.ru_utime + children.ru_stime


def report(what: str, start: tuple[float, float], end: tuple[float, float]) -> None:
    print(
        f"{what:<28}{end[0] - start[0]:6.1f} s, with {end[1] - start[1]:6.1f} s of processor time"
    )


def test_from_pip_to_the_first_answer(newcomer: Newcomer) -> None:
    code, output = readme_example()
    start = clocks()
    newcomer.run("pip", "install", command_wheel(), *DIST.glob("*-any.whl"))
    installed = clocks()
    first = newcomer.run("python", "-c", code)
    answered = clocks()
    second = newcomer.run("python", "-c", code)

    print(first.stderr)
    report("pip install", start, installed)
    report("the first pandas answer", installed, answered)
    report("both", start, answered)
    report("the same program again", answered, clocks())
    assert first.stdout == output
    assert "Compiling the data runtime" in first.stderr
    assert (second.stdout, second.stderr) == (output, "")


def test_each_extra_adds_its_runtime(newcomer: Newcomer) -> None:
    newcomer.borrow_compiled_runtimes()
    newcomer.run("pip", "install", "httpx<1")
    install = ["pip", "install", "--no-index", "--find-links", DIST]

    newcomer.run(*install, "mayfly-sandbox")
    assert newcomer.run("mayfly", "run", "-c", "6 * 7").stdout == "42\n"
    without = newcomer.run("mayfly", "run", "-c", "import pandas", check=False)
    assert "install the wheel mayfly-sandbox-data" in without.stderr

    newcomer.run(*install, "mayfly-sandbox[data]")
    assert (
        newcomer.run("mayfly", "run", "-c", "import numpy; print(numpy.e > 2)").stdout == "True\n"
    )
    without = newcomer.run("mayfly", "run", "-c", T_TEST, check=False)
    assert "install the wheel mayfly-sandbox-science" in without.stderr

    newcomer.run(*install, "mayfly-sandbox[science]")
    assert newcomer.run("mayfly", "run", "-c", T_TEST).stdout == "3.464\n"

    # pipx and its like put a link on the PATH.
    link = newcomer.home / "link"
    link.symlink_to(newcomer.home / "venv" / "bin" / "mayfly")
    assert f"{newcomer.home}/venv/share/mayfly/science-" in newcomer.run(link, "doctor").stdout

    # The client finds the command of a venv that has not been activated.
    code = f"""import os, mayfly_client
os.environ["PATH"] = ""
print(mayfly_client.Client.private().run({T_TEST!r}).for_model())"""
    assert newcomer.run("python", "-c", code).stdout == "3.464\n"

    names = ["mayfly-sandbox", "mayfly-sandbox-data", "mayfly-sandbox-science", "mayfly-client"]
    newcomer.run("pip", "uninstall", "--yes", *names)
    assert list((newcomer.home / "venv").rglob("*mayfly*")) == []


def test_the_archive(newcomer: Newcomer) -> None:
    newcomer.borrow_compiled_runtimes()
    run("tar", "-xzf", made(f"*-{sys.platform}-{ARCHITECTURE}.tar.gz"), "-C", newcomer.home)
    (command,) = newcomer.home.glob("mayfly-*/mayfly")
    assert newcomer.run(command, "run", "-c", T_TEST).stdout == "3.464\n"
    assert "HiGHS" in command.with_name("NOTICES").read_text(errors="replace")
    run("shasum", "--check", "SHA256SUMS", cwd=DIST)


def test_licences_travel_with_each_wheel() -> None:
    for path, names in [
        (command_wheel(), ["PYTHON SOFTWARE FOUNDATION", "tetratelabs/wazero", "The Go Authors"]),
        (made("mayfly_sandbox_data-*"), ["pandas", "FreeType"]),
        (made("mayfly_sandbox_science-*"), ["scikit-learn", "HiGHS"]),
    ]:
        with zipfile.ZipFile(path) as wheel:
            (notices,) = [name for name in wheel.namelist() if name.endswith("licenses/NOTICES")]
            text = wheel.read(notices).decode(errors="replace")
        assert [name for name in names if name not in text] == []


def test_no_index_could_meet_a_pin_between_the_wheels() -> None:
    pins = []
    for path in DIST.glob("*.whl"):
        with zipfile.ZipFile(path) as wheel:
            (metadata,) = [name for name in wheel.namelist() if name.endswith("/METADATA")]
            pins += re.findall(r"Requires-Dist: (mayfly[^;\n]*)", wheel.read(metadata).decode())
    assert len(pins) >= 5
    assert [pin for pin in pins if not re.fullmatch(r"[\w-]+==[\d.]+\+[\w.]+", pin)] == []


@pytest.mark.parametrize(
    ("release", "version"),
    [
        ("v1.2.0", "1.2.0+release"),
        ("v1.2.0-3-g0a1b2c3-dirty", "1.2.0+3.g0a1b2c3.dirty"),
        ("0123456", wheels.client_version() + "+123456"),
    ],
)
def test_versions(release: str, version: str) -> None:
    assert wheels.wheel_version(release) == version


def test_pip_picks_the_wheel_of_each_platform(tmp_path: Path) -> None:
    """The wheels here hold no real binary, since compiling for a platform takes minutes."""
    runtime = tmp_path / "runtime.zip"
    runtime.touch()
    binary = tmp_path / "mayfly"
    for name in wheels.PLATFORM_TAGS:
        binary.write_text(name)
        wheels.write(wheels.command_wheel("1+a", name, binary, b"", runtime), tmp_path)

    pip = Path(sys.executable).with_name("pip")
    for tag, name in [
        ("manylinux_2_17_x86_64", "linux/amd64"),
        ("manylinux_2_17_aarch64", "linux/arm64"),
        ("musllinux_1_1_aarch64", "linux/arm64"),
        ("macosx_14_0_x86_64", "darwin/amd64"),
        ("macosx_14_0_arm64", "darwin/arm64"),
    ]:
        sources = ["--no-index", "--no-deps", "--find-links", tmp_path]
        run(pip, "install", *sources, "--platform", tag, "-t", tmp_path / tag, "mayfly-sandbox")
        assert (tmp_path / tag / "bin" / "mayfly").read_text() == name
