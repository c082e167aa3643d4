# shellcheck shell=bash
# Unpacks Debian 13's compiler and Python into the work folder. Nothing is
# installed and nothing needs root: apt runs on a private state, and each tool
# starts through Debian 13's own loader, whatever the host's C library is.

readonly suite=trixie
readonly packages=(clang-19 lld-19 llvm-19 libclang-rt-19-dev-wasm32
	python3.13 python3-pip-whl tcl8.6 make xz-utils)

private_apt() {
	apt-get -q -o Dir::State="$work/apt" -o Dir::State::status="$work/apt/status" \
		-o Dir::Cache="$work/apt" -o Dir::Cache::archives="$downloads/debs" \
		-o Dir::Etc::Preferences=/dev/null -o Dir::Etc::PreferencesParts="$work/apt/none" \
		-o APT::Default-Release= -o APT::Sandbox::User="$(id -un)" \
		-o Debug::NoLocking=1 -o Acquire::Retries=3 -o Acquire::Languages=none "$@"
}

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

# use_mirror succeeds if the mirror serves a correctly signed Debian 13.
use_mirror() {
	mirror=$1
	local keyring=/usr/share/keyrings/debian-archive-keyring.gpg
	if ! compgen -G "/usr/share/keyrings/debian-archive-$suite-automatic.*" >/dev/null; then
		fetch keyring || return
		dpkg-deb -x "$(locked keyring)" "$work/apt/keyring"
		keyring=$work/apt/keyring$keyring
	fi
	echo "deb [arch=$(dpkg --print-architecture) signed-by=$keyring] $mirror $suite main" >"$work/apt/debian.list"
	debian_apt -o APT::Update::Error-Mode=any update && echo "$mirror" >"$work/mirror"
}

find_mirror() {
	mkdir -p "$work/apt/lists/partial" "$work/apt/none" "$downloads/debs/partial"
	: >"$work/apt/status"
	local candidate
	for candidate in $(own_mirrors); do
		use_mirror "$candidate" && return
	done
	candidate=$(default_mirror) && use_mirror "$candidate" && return
	fail "no mirror that apt can reach from here serves Debian 13 ($suite)"
}

# define NAME COMMAND... puts a command on the PATH.
define() {
	local file=$work/bin/$1
	shift
	printf '#!/bin/sh\nexec %s "$@"\n' "$*" >"$file"
	chmod +x "$file"
}

# wrap NAME PROGRAM puts a program of the unpacked root on the PATH.
wrap() {
	local loader
	loader=$(echo "$root"/usr/lib/*-linux-gnu/ld-linux*.so.*)
	define "$1" "$loader" --library-path "${loader%/*}:$root/usr/lib/llvm-19/lib" --argv0 "$work/bin/$1" "$root/$2"
}

# unpack_packages DIR PACKAGE... makes DIR a root with the packages and all they need.
unpack_packages() {
	local dir=$1
	shift
	rm -rf "$dir"
	mkdir -p "$dir" "$work/bin"
	debian_apt clean
	debian_apt install --download-only --yes --no-install-recommends "$@"
	printf '%s\0' "$downloads"/debs/*.deb | xargs -0 -P "$jobs" -I{} dpkg-deb -x {} "$dir"
	debian_apt clean
	ln -sf usr/lib usr/lib64 usr/bin usr/sbin "$dir"
}

define_python() {
	wrap python3.13 usr/bin/python3.13
	define pip "$work/bin/python3.13" "$(echo "$root"/usr/share/python-wheels/pip-*.whl)/pip" --disable-pip-version-check
	printf 'home = %s\n' "$root/usr/bin" >"$work/pyvenv.cfg" # how it finds its library
}

unpack_toolchain() {
	rm -rf "${work:?}/bin"
	unpack_packages "$root" "${packages[@]}"
	define_python

	local llvm=usr/lib/llvm-19
	local clang=("$work/bin/clang" -no-canonical-prefixes -resource-dir "$root/$llvm/lib/clang/19" -B "$work/bin")
	wrap clang $llvm/bin/clang
	define wasm-cc "${clang[@]}" --target=wasm32-wasi --sysroot="$work/sysroot"
	define native-cc "${clang[@]}" --sysroot="$root" -fuse-ld=lld -static
	wrap wasm-ld-19 $llvm/bin/lld
	wrap ld.lld $llvm/bin/lld
	wrap llvm-ar $llvm/bin/llvm-ar
	wrap llvm-nm $llvm/bin/llvm-nm
	wrap tclsh8.6 usr/bin/tclsh8.6
	define tclsh env TCL_LIBRARY="$root/usr/share/tcltk/tcl8.6" tclsh8.6
	wrap make usr/bin/make
	wrap xz usr/bin/xz
}
