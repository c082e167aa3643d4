#!/usr/bin/env bash
# Gets what the tests of the image need, with no registry.
#
#   tools.sh DIR
#
# DIR/bin gets docker and docker-compose. DIR/root is the content of an image that has NATS, Caddy
# and BusyBox, and so can stand in for the two public images in deploy/compose.yaml.
set -euo pipefail
project=$(cd "$(dirname "$0")/../../.." && pwd)
nats_version=$(sed -n 's/^ *image: nats:\(.*\)-alpine$/v\1/p' "$project/deploy/compose.yaml")
mkdir -p "$1"

# shellcheck source=assets/recipes/common/common.sh
source "$project/assets/recipes/common/common.sh" "$1"

get_clients() {
	local root=$work/clients
	find_mirror
	unpack_packages "$root" docker-cli docker-compose
	wrap docker usr/bin/docker
	wrap docker-compose usr/libexec/docker/cli-plugins/docker-compose
}

get_servers() {
	local program
	unpack_packages "$root" busybox caddy
	for program in sh hostname wget; do
		ln -sf busybox "$root/usr/bin/$program"
	done
}

get_nats() {
	# The Go tests keep the same program here.
	local folder=$work/../nats-server-$nats_version
	if [[ ! -x $folder/nats-server ]]; then
		GOBIN=$folder CGO_ENABLED=0 go install "github.com/nats-io/nats-server/v2@$nats_version"
	fi
	cp "$folder/nats-server" "$root/usr/bin"
}

start_build
step clients "Downloading Docker's clients" get_clients
step servers "Downloading Caddy and BusyBox" get_servers
step "nats-$nats_version" "Building NATS" get_nats
