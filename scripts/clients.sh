#!/usr/bin/env bash
# Tests bin/mayfly with real clients: sandbox-fusion, e2b, mcp, our own with its adapters, and schemathesis.
#
#   clients.sh PYTHON_DIR [PYTEST_ARGUMENT]...
#
# PYTHON_DIR is what python.sh made. The clients go in a folder of their own inside it.
set -euo pipefail
python=$(cd "$1" && pwd)
shift
cd "$(dirname "$0")/.."
pins=clients/python/tests/requirements.txt
site=$python/clients
framework_pins=clients/python/tests/frameworks-requirements.txt
frameworks=$python/frameworks

if ! cmp -s $pins "$site/requirements.txt"; then
	rm -rf "$site"
	"$python/bin/pip" install --quiet --target "$site" --requirement $pins
	cp $pins "$site"
fi
if ! cmp -s $framework_pins "$frameworks/requirements.txt"; then
	rm -rf "$frameworks"
	"$python/bin/pip" install --quiet --no-deps --no-compile --target "$frameworks" --requirement $framework_pins
	cp $framework_pins "$frameworks/requirements.txt"
fi
# The tests import a small part of those, so Python is left to compile that part, once.
unset PYTHONDONTWRITEBYTECODE

# Our client is tested as pip installs it, not as it lies in the tree.
ours=$(mktemp -d)
trap 'rm -rf "$ours"' EXIT
export PYTHONPATH=$ours:$site:$frameworks
"$python/bin/pip" install --quiet --no-deps --no-build-isolation --target "$ours" clients/python
TESTED_MAYFLY=$PWD/bin/mayfly "$python/bin/python3.13" -m pytest -q -p no:cacheprovider clients/python/tests "$@"
