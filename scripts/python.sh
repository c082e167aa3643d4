#!/usr/bin/env bash
# Makes a private Python 3.13 for the linters, the tests and the benchmarks.
#
#   python.sh DIR
#
# DIR/bin/python3.13 runs it, and DIR/bin/pip installs into it. DIR/command is the
# same program with no shell in front, one word to a line, for timing its start.
# With apt it is Debian 13's build, which the containers have too.
set -euo pipefail
mkdir -p "$1"

if ! command -v apt-get >/dev/null; then
	python3.13 -m venv "$1"
	echo "$1/bin/python3.13" >"$1/command"
	exit
fi

# shellcheck source=assets/recipes/common/common.sh
source "$(dirname "$0")/../assets/recipes/common/common.sh" "$1"

echo "Unpacking Python 3.13 into $work"
{
	find_mirror
	unpack_packages "$root" python3.13 python3-pip-whl libstdc++6
	define_python
	python3.13 -m compileall -q -j 0 "$root/usr/lib/python3.13"
} >"$work/log" 2>&1

# This file comes last and whole, because make takes it as the sign that all is done.
sed -n 's/^exec \(.*\) "$@"$/\1/p' "$work/bin/python3.13" | tr ' ' '\n' >"$work/command.part"
mv "$work/command.part" "$work/command"
