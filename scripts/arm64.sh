#!/usr/bin/env bash
# Runs "go test" for arm64 with the arguments given. wazero has a separate compiler for each
# processor, so tests on one say little about the other.
#
# On any other processor it uses qemu-user, which it installs if it can.
set -euo pipefail

if [[ $(go env GOHOSTARCH) == arm64 ]]; then
	exec go test "$@"
fi

"$(dirname "$0")/need.sh" qemu-aarch64 qemu-user
CGO_ENABLED=0 GOARCH=arm64 exec go test -exec qemu-aarch64 "$@"
