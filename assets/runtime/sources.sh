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

check_download() {
	intact "$1" "$2" || fail "the download of $1 does not match its checksum in sources.lock"
}

# fetch NAME gets a file from the Debian mirror.
fetch() {
	local name=$1 path file
	path=$(lock_field "$name" 3 | sed 's/+/%2b/g; s/~/%7e/g')
	file=$(locked "$name")
	intact "$name" "$file" && return
	rm -f "$file.part"
	/usr/lib/apt/apt-helper -q -o APT::Sandbox::User="$(id -un)" -o Acquire::Retries=3 \
		download-file "$mirror/$path" "$file.part" || return
	check_download "$name" "$file.part"
	mv "$file.part" "$file"
}

# fetch_wheels NAME... starts pip once for all, since it takes longer to start than to download.
fetch_wheels() {
	local name wheel missing=()
	for name; do
		intact "$name" "$(locked "$name")" || missing+=("$(lock_field "$name" 3)")
	done
	((${#missing[@]} > 0)) || return 0
	rm -rf "$work/pip"
	pip download --no-deps --only-binary :all: --no-cache-dir \
		--platform manylinux2014_x86_64 --python-version 3.13 --dest "$work/pip" "${missing[@]#pip:}"
	for wheel in "$work"/pip/*.whl; do
		mv "$wheel" "$downloads/$(sha256sum <"$wheel" | awk '{ print $1 }')"
	done
	for name; do
		check_download "$name" "$(locked "$name")"
	done
}

unpack_wheels() {
	local name names
	mapfile -t names < <(awk '$3 ~ /^pip:/ && $1 != "tzdata" { print $1 }' "$recipe/sources.lock")
	fetch_wheels tzdata "${names[@]}"
	python3.13 -m zipfile --extract "$(locked tzdata)" "$src/tzdata"
	for name in "${names[@]}"; do
		python3.13 -m zipfile --extract "$(locked "$name")" "$src/packages"
	done
	edit_packages
}

unpack_sources() {
	local name
	rm -rf "$src" "$work/sysroot" "$work/wasi-libc"
	for name in cpython sqlite zlib bzip2 xz wasi-libc; do
		fetch "$name" || fail "could not download $name ($(lock_field "$name" 3))"
	done
	for name in cpython sqlite zlib bzip2 xz; do
		mkdir -p "$src/$name"
		tar -xf "$(locked "$name")" -C "$src/$name" --strip-components=1 --no-same-owner
	done
	unpack_wheels
	dpkg-deb -x "$(locked wasi-libc)" "$work/wasi-libc"
	ln -s "$work/wasi-libc/usr" "$work/sysroot"
}
