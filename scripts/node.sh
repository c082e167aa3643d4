#!/usr/bin/env bash
# Finds or installs Node and npm, for the TypeScript client's tests and linters.
#
#   node.sh DIR
#
# DIR/bin then has node and npm. They are the machine's own if it has them, or else Debian's. If those are too old, as
# on Debian 12, they are conda-forge's, which takes micromamba.
set -euo pipefail
mkdir -p "$1/bin"
folder=$(cd "$1" && pwd)
scripts=$(dirname "$0")
conda_package=nodejs=22.22.3

# is_usable NODE NPM holds for the versions that ESLint supports, which asks for the most.
is_usable() {
	local supported='^v(20\.(19|[2-9][0-9])|22\.(1[3-9]|[2-9][0-9])|(2[4-9]|[3-9][0-9])\.)'
	command -v "$1" >/dev/null && command -v "$2" >/dev/null && [[ $("$1" --version) =~ $supported ]]
}

# use NODE NPM ends the script if they will do.
use() {
	if is_usable "$1" "$2"; then
		ln -sf "$(command -v "$1")" "$folder/bin/node"
		ln -sf "$(command -v "$2")" "$folder/bin/npm"
		exit
	fi
}

if is_usable "$folder/bin/node" "$folder/bin/npm"; then
	exit
fi
use node npm

if "$scripts/need.sh" node nodejs && is_usable node node && "$scripts/need.sh" npm npm; then
	use node npm
fi
if command -v micromamba >/dev/null; then
	echo "Installing $conda_package into $folder/conda" >&2
	micromamba create --quiet --yes --prefix "$folder/conda" --override-channels --channel conda-forge $conda_package
	use "$folder/conda/bin/node" "$folder/conda/bin/npm"
fi
echo "This needs npm and Node 20.19, 22.13, 24 or later. Put them on the PATH, or micromamba to install them." >&2
exit 1
