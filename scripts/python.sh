#!/usr/bin/env bash
# Makes a private Python 3.13 for the linters, the tests and the benchmarks.
#
#   python.sh DIR
#
# DIR/bin/python3.13 runs it, and DIR/bin/pip installs into it. DIR/command is the
# same program with no shell in front, one word to a line, for timing its start.
# With apt it is Debian 13's build, the version that the sandbox has, and DIR/Lib/test
# is CPython's test suite.
set -euo pipefail
mkdir -p "$1"

if ! command -v apt-get >/dev/null; then
	python3.13 -m venv "$1"
	echo "$1/bin/python3.13" >"$1/command"
	exit
fi

# shellcheck source=assets/runtime/build.sh
source "$(dirname "$0")/../assets/runtime/build.sh" "$1"
echo "Unpacking Python 3.13 into $work"
{
	find_mirror
	unpack_packages "$root" python3.13 python3-pip-whl libstdc++6
	define_python
	sed -n 's/^exec \(.*\) "$@"$/\1/p' "$work/bin/python3.13" | tr ' ' '\n' >"$work/command.part"
	python3.13 -m compileall -q -j 0 "$root/usr/lib/python3.13"
	fetch cpython
	python3.13 -m tarfile --filter data --extract "$(locked cpython)" "$work/source"
	rm -rf "$work/Lib" && mkdir "$work/Lib" && mv "$work"/source/*/Lib/test "$work/Lib" && rm -r "$work/source"
} >"$work/log" 2>&1
mv "$work/command.part" "$work/command"
