#!/usr/bin/env bash
# Usage: need.sh PROGRAM PACKAGE
# Installs a Debian package if its program is not on the PATH. That takes root and apt-get.
set -euo pipefail
program=$1
package=$2

if command -v "$program" >/dev/null; then
	exit
fi
if ((EUID != 0)) || ! command -v apt-get >/dev/null; then
	echo "$program is not on the PATH: install the package $package" >&2
	exit 1
fi
echo "Installing $package" >&2
apt-get -qq update || true # one dead third-party source is no reason to stop
apt-get -qq install --yes --no-install-recommends "$package" >/dev/null
