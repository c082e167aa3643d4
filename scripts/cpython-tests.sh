#!/usr/bin/env bash
# Unpacks the test suite of the CPython that the runtimes are built from.
#
#   cpython-tests.sh PYTHON_DIR
#
# PYTHON_DIR is what python.sh made, on a machine with apt. The suite goes in its Lib/test.
set -euo pipefail

# shellcheck source=assets/recipes/common/common.sh
source "$(dirname "$0")/../assets/recipes/common/common.sh" "$1"
if [[ ! -e $work/mirror ]]; then
	fail "downloading CPython's tests takes apt-get (Debian, Ubuntu)"
fi
mirror=$(<"$work/mirror")
lock_file=$recipes/packages/cpython/sources.lock

# Without this, fetch would be content with the older version that the lock also allows.
rm -f "$(download_path cpython)"
fetch cpython

rm -rf "$work/source" "$work/Lib"
python3.13 -m tarfile --filter data --extract "$(download_path cpython)" "$work/source"
mkdir "$work/Lib"
mv "$work"/source/*/Lib/test "$work/Lib"
rm -r "$work/source"
