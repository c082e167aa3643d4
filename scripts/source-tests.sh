#!/usr/bin/env bash
# Unpacks the source that a package of the runtimes is built from, for the tests that its wheel lacks.
#
#   source-tests.sh PYTHON_DIR PACKAGE
#
# PYTHON_DIR is what python.sh made. The source goes in its src/PACKAGE.
set -euo pipefail

package=$2

# shellcheck source=assets/recipes/common/common.sh
source "$(dirname "$0")/../assets/recipes/common/common.sh" "$1"
lock_file=$recipes/packages/$package/sources.lock

fetch "$package"
unpack_tarball "$package"
