#!/usr/bin/env bash
# Runs "go test" for arm64 with the arguments given. wazero has a separate compiler for each
# processor, so tests on one say little about the other.
#
# On any other processor it uses qemu-user, which it installs if it can.
set -euo pipefail

if [[ $(go env GOHOSTARCH) == arm64 ]]; then
	exec go test "$@"
fi

if ! command -v qemu-aarch64 >/dev/null; then
	if ((EUID != 0)) || ! command -v apt-get >/dev/null; then
		echo "this needs qemu-aarch64 on the PATH: install the package qemu-user, on Linux" >&2
		exit 1
	fi
	echo "Installing qemu-user" >&2
	apt-get -qq update || true # one dead third-party source is no reason to stop
	apt-get -qq install --yes --no-install-recommends qemu-user >/dev/null
fi
CGO_ENABLED=0 GOARCH=arm64 exec go test -exec qemu-aarch64 "$@"
