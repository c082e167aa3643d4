# shellcheck shell=bash
# Unpacks Debian 13's packages, such as its compiler and Python. Nothing is
# installed and nothing needs root: apt runs on a private state, and each tool
# starts through Debian 13's own loader, whatever the host's C library is.

readonly suite=trixie

# The fingerprint of the key that signs Debian 13's index, and so every package in it.
archive_key=04B54C3CDCA79751B16BC6B5225629DF75B188BD
system_keyrings=/usr/share/keyrings

# private_apt is apt-get with this machine's sources, and its state in the work folder.
private_apt() {
	apt-get -q -o Dir::State="$work/apt" -o Dir::State::status="$work/apt/status" \
		-o Dir::Cache="$work/apt" -o Dir::Cache::archives="$downloads/debs" \
		-o Dir::Etc::Preferences=/dev/null -o Dir::Etc::PreferencesParts="$work/apt/none" \
		-o APT::Default-Release= -o APT::Sandbox::User="$(id -un)" \
		-o Debug::NoLocking=1 -o Acquire::Retries=3 -o Acquire::Languages=none "$@"
}

# debian_apt is private_apt with one source: the Debian 13 that find_mirror found.
debian_apt() {
	private_apt -o Dir::Etc::SourceList="$work/apt/debian.list" -o Dir::Etc::SourceParts="$work/apt/none" "$@"
}

# own_mirrors prints the Debian mirrors that this machine's apt is set to use.
own_mirrors() {
	# shellcheck disable=SC2016 # apt expands these
	apt-get indextargets --no-release-info --format '$(RELEASE) $(COMPONENT) $(REPO_URI)' |
		awk '$1 ~ /^(bullseye|bookworm|trixie|forky|duke|sid|(old)*stable|testing|unstable)$/ &&
			$2 == "main" && !seen[$3]++ { sub(/\/$/, "", $3); print $3 }'
}

# default_mirror is for Ubuntu, which has no Debian mirror of its own. Its
# debootstrap package knows Debian's default one.
default_mirror() {
	local dir=$work/apt/debootstrap
	mkdir -p "$dir"
	private_apt update >&2 || true # one dead third-party source is no reason to stop
	(cd "$dir" && private_apt download debootstrap >&2 && dpkg-deb -x ./*.deb .) || return
	sed -n 's/^DEF_MIRROR="\(.*\)"$/\1/p' "$dir/usr/sbin/debootstrap" | head -n 1
}

# read_index OPTION makes $mirror the one source of debian_apt, and reads its index afresh.
# The option tells apt what to trust.
read_index() {
	echo "deb [arch=$(dpkg --print-architecture) $1] $mirror $suite main" >"$work/apt/debian.list"
	rm -rf "$work/apt/lists"
	mkdir -p "$work/apt/lists/partial"
	debian_apt -o APT::Update::Error-Mode=any update
}

# fetch_keyring FILE gets Debian's public keys, for a machine that lacks them, from whichever
# version of their package the mirror has. Nothing vouches for that package, so only this one
# file is read from it, and use_mirror believes only the key with the right fingerprint.
fetch_keyring() {
	local file=$1 dir=$work/apt/keyring
	rm -rf "$dir"
	mkdir "$dir"
	read_index trusted=yes || return
	(cd "$dir" && debian_apt download debian-archive-keyring) || return
	dpkg-deb --fsys-tarfile "$dir"/*.deb |
		tar --extract --to-stdout ./usr/share/keyrings/debian-archive-keyring.pgp >"$file"
}

# use_mirror URL chooses the mirror, and succeeds if it serves a correctly signed Debian 13.
use_mirror() {
	mirror=$1
	local keys=$system_keyrings/debian-archive-keyring.gpg
	if ! compgen -G "$system_keyrings/debian-archive-$suite-automatic.*" >/dev/null; then
		fetch_keyring "$work/apt/fetched.gpg" || return
		keys=$work/apt/fetched.gpg,$archive_key
	fi
	read_index "signed-by=$keys" || return
	echo "$mirror" >"$work/mirror"
}

# find_mirror sets $mirror, and records it in $work/mirror for later steps.
find_mirror() {
	mkdir -p "$work/apt/lists/partial" "$work/apt/none" "$downloads/debs/partial"
	: >"$work/apt/status"
	local candidate
	for candidate in $(own_mirrors); do
		if use_mirror "$candidate"; then
			return
		fi
	done
	if candidate=$(default_mirror) && use_mirror "$candidate"; then
		return
	fi
	fail "no mirror that apt can reach from here serves Debian 13 ($suite)"
}

# define NAME COMMAND... puts a command on the PATH.
define() {
	local file=$bin/$1
	shift
	printf '#!/bin/sh\nexec %s "$@"\n' "$*" >"$file"
	chmod +x "$file"
}

# wrap NAME PROGRAM puts a program of the unpacked root on the PATH.
wrap() {
	local name=$1 program=$2 loader
	loader=$(echo "$root"/usr/lib/*-linux-gnu/ld-linux*.so.*)
	local library_path=${loader%/*}:$root/usr/lib/llvm-19/lib
	define "$name" "$loader" --library-path "$library_path" --argv0 "$bin/$name" "$root/$program"
}

# unpack_packages DIR PACKAGE... makes DIR a root with the packages and all they need.
unpack_packages() {
	local dir=$1
	shift
	rm -rf "$dir"
	mkdir -p "$dir" "$bin" "$downloads/debs/partial"
	debian_apt clean
	debian_apt install --download-only --yes --no-install-recommends "$@"
	printf '%s\0' "$downloads"/debs/*.deb | xargs -0 -P "$jobs" -I{} dpkg-deb -x {} "$dir"
	debian_apt clean
	ln -sf usr/lib usr/lib64 usr/bin usr/sbin "$dir"
}

# define_python puts the unpacked python3.13 and its pip on the PATH.
define_python() {
	local pip_wheel
	pip_wheel=$(echo "$root"/usr/share/python-wheels/pip-*.whl)
	wrap python3.13 usr/bin/python3.13
	define pip "$bin/python3.13" "$pip_wheel/pip" --disable-pip-version-check
	define python-with-pip env PYTHONPATH="$pip_wheel" "$bin/python3.13" -B -P

	# This is how Python finds its library.
	printf 'home = %s\n' "$root/usr/bin" >"$bin/../pyvenv.cfg"
}
