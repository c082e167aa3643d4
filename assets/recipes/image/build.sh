#!/usr/bin/env bash
# Makes the root file system of the container image, with no registry and no Docker.
#
#   build.sh WORK_DIR [PACKAGE]...
#
# It leaves WORK_DIR/root.tar. Each PACKAGE is one more requirement for pip, which
# must have a wheel.
set -euo pipefail

image=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
extras=("${@:2}")

# shellcheck source=assets/recipes/common/common.sh
source "$image/../common/common.sh" "$1"

site=$root/usr/local/lib/python3.13/dist-packages

get_system() {
	find_mirror
	unpack_packages "$root" python3.13 python3-pip-whl libstdc++6 tzdata fonts-wqy-microhei \
		bash dash coreutils findutils grep sed
	define_python
}

install_wheels() {
	local pip=(pip install --quiet --only-binary :all: --no-compile --root-user-action ignore --target "$site")
	rm -rf "$site"
	"${pip[@]}" --require-hashes --requirement "$image/requirements.txt"

	# An extra package may not change the version of a pinned one.
	if ((${#extras[@]} > 0)); then
		grep -o '^[^ ]*==[^ ]*' "$image/requirements.txt" >"$work/pins"
		PYTHONPATH=$site "${pip[@]}" --constraint "$work/pins" -- "${extras[@]}"
	fi
}

# build_sql compiles the runtimes' SQLite tables as a native module.
build_sql() {
	# The compiler gets a root of its own, so that it stays out of the image.
	local image_root=$root
	local root=$work/compiler
	unpack_packages "$root" clang-19 lld-19 libc6-dev libsqlite3-dev libpython3.13-dev
	wrap clang usr/lib/llvm-19/bin/clang
	wrap ld.lld usr/lib/llvm-19/bin/lld

	# The source has checks for 32 bits that are always true here, so that warning is off.
	clang -no-canonical-prefixes -resource-dir "$root/usr/lib/llvm-19/lib/clang/19" -B "$bin" --sysroot="$root" \
		-fuse-ld=lld -O2 -Wall -Werror -Wno-tautological-compare -shared -fPIC -nostdlib \
		-I"$root/usr/include/python3.13" "$recipes"/base/columns*.c \
		"$image_root"/usr/lib/*/{libsqlite3.so.0,libm.so.6,libc.so.6} -o "$site/_mayfly_sql.so"
	rm -r "$root"
}

remove_unused_files() {
	find "$site" -depth -type d -name tests -not -path '*/numpy/_core/tests' -exec rm -r {} +
	rm -rf "${site:?}/bin" "$root"/usr/share/{doc,info,locale,man}

	# These are plotly's extension for Jupyter, which its wheel has twice.
	rm -rf "$site/plotly/labextension" "$site/share/jupyter"
}

make_caches() {
	python3.13 -I -B "$image/fonts.py" "$root" "$site"

	# Some wheels hold files that only look like Python, so failures are ignored.
	python3.13 -m compileall -q -f -j 0 --invalidation-mode unchecked-hash -s "$root" -p / \
		"$root/usr/lib/python3.13" "$site" || true
}

add_system_files() {
	ln -sf python3.13 "$root/usr/bin/python3"
	ln -sf python3.13 "$root/usr/bin/python"
	mkdir -p "$root"/{dev,home,inputs,mnt/data,proc,sys,tmp}
	ln -sfn /mnt/data "$root/home/user" # Code written for E2B looks for its files there.
	printf '%s\n' root:x:0:0::/:/bin/false sandbox:x:1000:1000::/tmp:/bin/sh >"$root/etc/passwd"
	printf '%s\n' root:x:0: sandbox:x:1000: >"$root/etc/group"
}

prepare() {
	remove_unused_files
	make_caches
	add_system_files
}

pack_root() {
	tar --create --file "$work/root.tar" --directory "$root" --owner 0 --group 0 --numeric-owner \
		--mode go-w,a+rX,ug-s --exclude ./usr/share/python-wheels .
}

start_build
require_space "$work"
step system "1/5 Downloading Debian's Python (40 MB)" get_system
step wheels "2/5 Downloading and checking the wheels (190 MB)" install_wheels
step sql "3/5 Compiling the tables of mayfly.sql (130 MB)" build_sql
step prepare "4/5 Making the bytecode and the font cache" prepare
step archive "5/5 Packing" pack_root
