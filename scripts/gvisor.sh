#!/usr/bin/env bash
# Runs a private Docker engine with runsc, for development and tests.
#
#   gvisor.sh up | down | restart | host | possible
#
# Nothing is installed on the system. The engine has its own containerd, folders,
# cgroup and network namespace, so any other Docker on the machine is left alone.
set -euo pipefail

readonly home=/var/lib/mayfly-docker # programs, images and logs
readonly run=/run/mayfly-docker       # sockets and settings
readonly runsc_version=v0.0.0-20260224225140-573d5e7127a8
readonly runsc=$home/runsc-$runsc_version/runsc
project=$(cd "$(dirname "$0")/.." && pwd)

# possible succeeds if this machine can run the engine, and otherwise says why not.
possible() {
	local why
	if [[ $(uname) != Linux ]]; then
		why="gVisor needs Linux"
	elif ((EUID != 0)); then
		why="starting Docker needs root"
	elif ! command -v apt-get >/dev/null; then
		why="the engine is unpacked from Debian's or Ubuntu's packages, which needs apt-get"
	else
		return 0
	fi
	echo "$why" >&2
	return 1
}

# own_apt is apt-get with its state in $home, so that the system's stays as it is.
own_apt() {
	apt-get -qq -o Dir::State::lists="$home/apt/lists" -o Dir::Cache="$home/apt" \
		-o APT::Sandbox::User=root -o Debug::NoLocking=1 -o Acquire::Retries=3 "$@"
}

unpack_docker() {
	local package
	echo "Downloading Docker" >&2
	rm -rf "$home/apt" "$home/root.part"
	mkdir -p "$home"/apt/{lists,archives}/partial
	own_apt update || true # one dead third-party source is no reason to stop
	own_apt install --download-only --reinstall --yes --no-install-recommends docker.io containerd runc >/dev/null
	for package in "$home"/apt/archives/*.deb; do
		dpkg-deb -x "$package" "$home/root.part"
	done
	rm -r "$home/apt"
	mv "$home/root.part" "$home/root"
}

build_runsc() {
	echo "Building runsc (a few minutes, once)" >&2
	if ! GOBIN=${runsc%/*} CGO_ENABLED=0 go install "gvisor.dev/gvisor/runsc@$runsc_version" 2>"$home/runsc.log"; then
		tail "$home/runsc.log" >&2
		return 1
	fi
}

configure() {
	mkdir -p "$run/watch"
	cp "$project/deploy/runsc-watched" "$home"
	cat >"$run/containerd.toml" <<-EOF
		version = 2
		disabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]
	EOF
	cat >"$run/daemon.json" <<-EOF
		{"runtimes": {"runsc": {"path": "$home/runsc-watched", "runtimeArgs":
		  ["--mayfly-watch=$run/watch", "--mayfly-restore", "$runsc", "--platform=systrap", "--network=none"]}}}
	EOF
	# Old versions would write a key into /etc/docker.
	if dockerd --version | grep -q ' 20\.'; then
		sed -i "1s|{|{\"deprecated-key-path\": \"$home/key.json\", |" "$run/daemon.json"
	fi
}

# running NAME succeeds if the daemon that this script started is alive. Its command line
# is checked too, since another process may have been given the same id.
running() {
	local pid
	pid=$(cat "$run/$1.pid" 2>/dev/null) || return
	grep -qsF "$run/" "/proc/$pid/cmdline"
}

# listening NAME succeeds once the daemon takes requests.
listening() {
	[[ -S $run/$1.sock ]] && grep -qE 'API listen on|successfully booted' "$home/$1.log"
}

# start NAME ARGUMENT... starts a daemon, and waits up to a minute for it to listen.
start() {
	local name=$1 pid
	if running "$name"; then
		return
	fi
	rm -f "$run/$name.sock"

	# Without a network namespace, --bridge=none would remove another Docker's bridge.
	# Descriptor 9 is this script's lock, which the daemon must not keep.
	setsid unshare --net "$@" >"$home/$name.log" 2>&1 </dev/null 9>&- &
	pid=$!
	echo "$pid" >"$run/$name.pid"

	for _ in {1..600}; do
		if listening "$name"; then
			return
		fi
		kill -0 "$pid" 2>/dev/null || break
		sleep 0.1
	done
	echo "$name did not start. The end of $home/$name.log:" >&2
	tail "$home/$name.log" >&2
	return 1
}

stop() {
	local name=$1
	if ! running "$name"; then
		return
	fi
	kill "$(<"$run/$name.pid")"
	while running "$name"; do
		sleep 0.1
	done
}

up() {
	[[ -d $home/root ]] || unpack_docker
	[[ -x $runsc ]] || build_runsc
	running dockerd || configure
	start containerd --config "$run/containerd.toml" --address "$run/containerd.sock" \
		--root "$home/containerd" --state "$run/containerd"
	start dockerd --config-file "$run/daemon.json" --containerd "$run/containerd.sock" \
		--host "unix://$run/dockerd.sock" --pidfile "$run/own.pid" --data-root "$home/data" --exec-root "$run/exec" \
		--bridge none --iptables=false --ip-forward=false --ip-masq=false --userland-proxy=false \
		--exec-opt native.cgroupdriver=cgroupfs --cgroup-parent /mayfly --shutdown-timeout 1
}

# take_engine waits until no other copy of this script is starting or stopping the engine.
take_engine() {
	possible
	mkdir -p "$home" "$run"
	exec 9>"$home/lock"
	flock 9
	export PATH=$home/root/usr/sbin:$home/root/usr/bin:$home/root/sbin:$PATH
}

case ${1-} in
host)
	echo "unix://$run/dockerd.sock"
	;;
possible)
	possible
	;;
up)
	take_engine
	up
	;;
down)
	take_engine
	stop dockerd
	stop containerd
	;;
restart)
	take_engine
	stop dockerd
	up
	;;
*)
	echo "usage: $0 up | down | restart | host | possible" >&2
	exit 2
	;;
esac
