#!/usr/bin/env bash
# Tests bin/mayfly with real clients of Jupyter.
#
#   jupyter.sh PYTHON_DIR clients [PYTEST_ARGUMENT]...   the libraries
#   jupyter.sh PYTHON_DIR lab [PYTEST_ARGUMENT]...       JupyterLab, in the chromium on the PATH
#
# PYTHON_DIR is what python.sh made. Each of the two gets a folder of its own inside it.
set -euo pipefail
python=$(cd "$1" && pwd)
suite=$2
shift 2
cd "$(dirname "$0")/.."
pins=clients/jupyter/$suite-requirements.txt
open_webui=clients/jupyter/open-webui.txt
site=$python/jupyter-$suite

if ! cat "$pins" $open_webui | cmp -s - "$site/pins"; then
	rm -rf "$site"
	"$python/bin/pip" install --quiet --no-deps --no-compile --target "$site" --requirement "$pins"
	if [[ $suite == clients ]]; then
		"$python/bin/pip" download --quiet --no-deps --ignore-requires-python --dest "$site" --requirement $open_webui
	fi
	cat "$pins" $open_webui >"$site/pins"
fi

# The server comes from the fixtures of the Python client's tests.
export PYTHONPATH=$site:$PWD/clients/python:$PWD/clients/python/tests
export PYTHONPYCACHEPREFIX=$site/bytecode
TESTED_MAYFLY=$PWD/bin/mayfly TESTED_SITE=$site "$python/bin/python3.13" -m pytest -q -p no:cacheprovider -p conftest \
	"clients/jupyter/test_$suite.py" "$@"
