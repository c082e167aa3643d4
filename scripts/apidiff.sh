#!/usr/bin/env bash
# Fails if a Go program that builds with the released commit might not build with this tree.
#
#   apidiff.sh APIDIFF
#
# APIDIFF is golang.org/x/exp/cmd/apidiff. The released API is a fixture that compat/record.sh
# wrote, so the check needs no git history.
set -euo pipefail
apidiff=$(realpath "${1:?usage: apidiff.sh APIDIFF}")
cd "$(dirname "$0")/.."
export CGO_ENABLED=0

status=0
count=0
for released in compat/testdata/released/api/*.export; do
	# The first line of the export data is the package's import path.
	package=$(head -n 1 "$released")
	count=$((count + 1))

	if ! changes=$("$apidiff" -incompatible "$released" "$package" 2>&1); then
		printf '%s has gone, or does not compile:\n%s\n' "$package" "$changes" >&2
		status=1
	elif [[ -n $changes ]]; then # apidiff exits 0 whatever it finds.
		printf '%s has changed:\n%s\n' "$package" "$changes" >&2
		status=1
	fi
done

if ((status == 0)); then
	echo "ok: all $count released Go packages are compatible"
fi
exit $status
