"""Makes a wheel in dist/.

    wheels.py client VERSION
    wheels.py command VERSION OS/ARCH BINARY NOTICES RUNTIME_ARCHIVE
    wheels.py runtime VERSION NAME ARCHIVE

pip puts the binary in PREFIX/bin, and the runtimes in PREFIX/share/mayfly, where it looks for them.
"""

import base64
import csv
import hashlib
import io
import re
import shutil
import stat
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from dataclasses import dataclass
from pathlib import Path

import notices

DIST = Path("dist")
CLIENT = Path("clients/python")
COMMAND = "mayfly-sandbox"
OPTIONAL_RUNTIMES = {
    "data": "numpy, pandas, charts and reports for mayfly's sandbox",
    "science": "scipy, scikit-learn and statsmodels for mayfly's sandbox",
}

# The binary for Linux is static, so it suits either C library. Go 1.26 needs macOS 12.
PLATFORM_TAGS = {
    "linux/amd64": ["manylinux_2_17_x86_64", "musllinux_1_1_x86_64"],
    "linux/arm64": ["manylinux_2_17_aarch64", "musllinux_1_1_aarch64"],
    "darwin/amd64": ["macosx_12_0_x86_64"],
    "darwin/arm64": ["macosx_12_0_arm64"],
}


@dataclass(frozen=True)
class Wheel:
    name: str
    version: str
    platforms: list[str]
    fields: list[str]  # of its metadata, besides those that all have
    notices: bytes
    runtime: Path
    binary: Path | None = None


def wheel_version(release: str) -> str:
    """Turn what `git describe` says into a version for pip.

    It always has a local part, after a plus sign. PyPI refuses such versions, so the pins between
    these wheels cannot be met by someone else's package of the same name.
    """
    tagged = re.fullmatch(r"v(\d+(?:\.\d+)*)(-.*)?", release)
    public = tagged[1] if tagged else client_version()
    rest = (tagged[2] or "") if tagged else release
    words = re.findall(r"[a-z0-9]+", rest.lower()) or ["release"]
    return public + "+" + ".".join(str(int(word)) if word.isdecimal() else word for word in words)


def client_version() -> str:
    return str(tomllib.loads((CLIENT / "pyproject.toml").read_text())["project"]["version"])


def make_client(version: str) -> None:
    """Build the client as pip would, from a copy that has the release's version."""
    with tempfile.TemporaryDirectory() as temporary:
        copy = shutil.copytree(CLIENT, Path(temporary, "client"))
        project = copy / "pyproject.toml"
        own_version = f'version = "{client_version()}"'
        project.write_text(project.read_text().replace(own_version, f'version = "{version}"'))
        build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel"]
        subprocess.run([*build, "--directory", DIST.resolve()], cwd=copy, check=True)


def command_wheel(version: str, platform: str, binary: Path, text: bytes, runtime: Path) -> Wheel:
    if platform not in PLATFORM_TAGS:
        sys.exit(f"there is no wheel for {platform}: choose among {', '.join(PLATFORM_TAGS)}")
    fields = [
        "Summary: The mayfly command, a sandbox for Python that a model wrote",
        f"Requires-Dist: mayfly-client=={version}",
    ]
    for extra in OPTIONAL_RUNTIMES:
        fields.append(f"Provides-Extra: {extra}")
        fields.append(f'Requires-Dist: {COMMAND}-{extra}=={version}; extra == "{extra}"')
    return Wheel(COMMAND, version, PLATFORM_TAGS[platform], fields, text, runtime, binary)


def runtime_wheel(version: str, name: str, archive: Path) -> Wheel:
    # A binary runs only its own runtimes. And "mayfly setup --science" wants the data runtime too.
    needed = f"{COMMAND}-data" if name == "science" else COMMAND
    fields = [f"Summary: {OPTIONAL_RUNTIMES[name]}", f"Requires-Dist: {needed}=={version}"]
    text = notices.of_runtime(archive)
    return Wheel(f"{COMMAND}-{name}", version, ["any"], fields, text, archive)


def write(wheel: Wheel, folder: Path) -> Path:
    stem = f"{wheel.name.replace('-', '_')}-{wheel.version}"
    files = {f"{stem}.data/data/share/mayfly/{wheel.runtime.name}": wheel.runtime.read_bytes()}
    if wheel.binary:
        files[f"{stem}.data/scripts/mayfly"] = wheel.binary.read_bytes()
    files[f"{stem}.dist-info/licenses/NOTICES"] = wheel.notices
    files[f"{stem}.dist-info/METADATA"] = metadata_file(wheel)
    files[f"{stem}.dist-info/WHEEL"] = wheel_file(wheel)
    record = f"{stem}.dist-info/RECORD"
    files[record] = record_file(files, record)

    path = folder / f"{stem}-py3-none-{'.'.join(wheel.platforms)}.whl"
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(entry(name), content)
    return path


def metadata_file(wheel: Wheel) -> bytes:
    common = ["Metadata-Version: 2.4", f"Name: {wheel.name}", f"Version: {wheel.version}"]
    return lines([*common, "Requires-Python: >=3.10", "License-File: NOTICES", *wheel.fields])


def wheel_file(wheel: Wheel) -> bytes:
    pure = "false" if wheel.binary else "true"
    tags = [f"Tag: py3-none-{platform}" for platform in wheel.platforms]
    return lines(["Wheel-Version: 1.0", "Generator: mayfly", f"Root-Is-Purelib: {pure}", *tags])


def record_file(files: dict[str, bytes], own_name: str) -> bytes:
    text = io.StringIO()
    rows = csv.writer(text, lineterminator="\n")
    for name, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
        rows.writerow([name, "sha256=" + digest.decode(), len(content)])
    rows.writerow([own_name, "", ""])
    return text.getvalue().encode()


def lines(fields: list[str]) -> bytes:
    return "".join(field + "\n" for field in fields).encode()


def entry(name: str) -> zipfile.ZipInfo:
    info = zipfile.ZipInfo(name)
    mode = 0o755 if ".data/scripts/" in name else 0o644
    info.external_attr = (stat.S_IFREG | mode) << 16
    # A runtime is compressed already, and pip copies it sooner than it would inflate it.
    info.compress_type = zipfile.ZIP_STORED if name.endswith(".zip") else zipfile.ZIP_DEFLATED
    return info


def main(kind: str, release: str, *arguments: str) -> None:
    version = wheel_version(release)
    if kind == "client":
        make_client(version)
    elif kind == "runtime":
        name, archive = arguments
        print(write(runtime_wheel(version, name, Path(archive)), DIST))
    else:
        platform, binary, notices_file, archive = arguments
        text = Path(notices_file).read_bytes()
        print(write(command_wheel(version, platform, Path(binary), text, Path(archive)), DIST))


if __name__ == "__main__":
    main(*sys.argv[1:])
