#!/usr/bin/env bash
# Writes testdata/released from the released commit, which the file RELEASE names.
# "make compat-record BINARY=PATH" runs it.
#
#   record.sh APIDIFF RELEASED_BINARY
#
# Run "RELEASED_BINARY setup --data" first: the stores that it writes hold a DataFrame.
set -euo pipefail
usage="usage: record.sh APIDIFF RELEASED_BINARY"
apidiff=$(realpath "${1:?$usage}")
binary=$(realpath "${2:?$usage}")
cd "$(dirname "$0")/.."
fixtures=$PWD/compat/testdata/released

source=$(mktemp -d)
trap 'rm -rf "$source"' EXIT
scripts/released.sh "$source"

# Writes the export data of each package that another module can import.
record_go_api() (
	cd "$source"
	# Export data names source files, and -trimpath keeps this machine's folders out of it.
	export CGO_ENABLED=0 GOFLAGS=-trimpath
	go list -f '{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}' ./... |
		grep -vE '/internal(/|$)' |
		while read -r package; do
			name=${package#*/*/}
			"$apidiff" -w "$fixtures/api/${name//\//_}.export" "$package"
		done
)

rm -rf "$fixtures"
mkdir -p "$fixtures/api"
cp "$source/config.toml" "$fixtures"
git archive --format=zip --output "$fixtures/client.zip" "$(cat compat/RELEASE):clients/python" mayfly_client
record_go_api
make --no-print-directory compat-tests COMPAT_TAGS=compat,data COMPAT_FLAGS="-mayfly '$binary' -record"
