#!/usr/bin/env bash
# Unpacks the source of the released commit, which compat/RELEASE names, into an empty folder.
#
#   released.sh DIR [PATH]...
#
# With paths it unpacks only those.
set -euo pipefail
dir=$(realpath "${1:?usage: released.sh DIR [PATH]...}")
shift
cd "$(dirname "$0")/.."
commit=$(cat compat/RELEASE)

if ! git cat-file -e "$commit^{commit}" 2>/dev/null; then
	echo "The released commit $commit is not in this repository's history." >&2
	echo "Use a full git clone, or run \"git fetch --unshallow\" in a shallow one." >&2
	exit 1
fi
git archive "$commit" "$@" | tar -x -C "$dir"
