# shellcheck shell=bash
# Fetches what sources.lock lists. Nothing is used unless its checksum matches.

# lock_field NAME N prints the Nth field of NAME's line in the lock.
lock_field() {
	awk -v name="$1" -v n="$2" '$1 == name { print $n }' "$recipe/sources.lock"
}

# locked NAME prints where NAME is kept once fetched.
locked() {
	echo "$downloads/$(lock_field "$1" 2)"
}

intact() {
	[[ -f $2 ]] && sha256sum --check --status <<<"$(lock_field "$1" 2)  $2"
}

fetch_from_mirror() {
	local path=${1//+/%2b}
	/usr/lib/apt/apt-helper -q -o APT::Sandbox::User="$(id -un)" -o Acquire::Retries=3 \
		download-file "$mirror/${path//\~/%7e}" "$2"
}

fetch_with_pip() {
	local dir=$work/pip
	rm -rf "$dir"
	pip download --no-deps --only-binary :all: --no-cache-dir \
		--platform manylinux2014_x86_64 --python-version 3.13 --dest "$dir" "$1" && mv "$dir"/*.whl "$2"
}

fetch() {
	local name=$1 source file
	source=$(lock_field "$name" 3)
	file=$(locked "$name")
	intact "$name" "$file" && return
	rm -f "$file.part"
	case $source in
	pip:*) fetch_with_pip "${source#pip:}" "$file.part" || return ;;
	*) fetch_from_mirror "$source" "$file.part" || return ;;
	esac
	intact "$name" "$file.part" || fail "the download of $name does not match its checksum in sources.lock"
	mv "$file.part" "$file"
}

unpack_wheels() {
	local name
	for name in $(awk '$3 ~ /^pip:/ && $1 != "tzdata" { print $1 }' "$recipe/sources.lock" | xargs); do
		fetch "$name" || fail "could not download $name ($(lock_field "$name" 3))"
		python3.13 -m zipfile --extract "$(locked "$name")" "$src/packages"
	done
	edit_packages
}

unpack_sources() {
	local name
	rm -rf "$src" "$work/sysroot" "$work/wasi-libc"
	for name in cpython sqlite zlib bzip2 xz wasi-libc tzdata; do
		fetch "$name" || fail "could not download $name ($(lock_field "$name" 3))"
	done
	for name in cpython sqlite zlib bzip2 xz; do
		mkdir -p "$src/$name"
		tar -xf "$(locked "$name")" -C "$src/$name" --strip-components=1 --no-same-owner
	done
	python3.13 -m zipfile --extract "$(locked tzdata)" "$src/tzdata"
	unpack_wheels
	dpkg-deb -x "$(locked wasi-libc)" "$work/wasi-libc"
	ln -s "$work/wasi-libc/usr" "$work/sysroot"
}
