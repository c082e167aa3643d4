#!/usr/bin/env bash
# Makes the root file system of the container image, with no registry and no Docker.
#
#   build.sh WORK_DIR [PACKAGE]...
#
# It leaves WORK_DIR/root.tar, and reports as ../runtime/build.sh does. Each PACKAGE
# is one more requirement for pip, which must have a wheel.

image=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=assets/runtime/build.sh
source "$image/../runtime/build.sh"
shift
extras=("$@")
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
	if ((${#extras[@]})); then
		grep -o '^[^ ]*==[^ ]*' "$image/requirements.txt" >"$work/pins"
		PYTHONPATH=$site "${pip[@]}" --constraint "$work/pins" -- "${extras[@]}"
	fi
}

# The compiler stays out of the image. Checks meant for 32 bits are always true here.
build_sql() {
	local target=$root
	root=$work/compiler
	unpack_packages "$root" clang-19 lld-19 libc6-dev libsqlite3-dev libpython3.13-dev
	wrap clang usr/lib/llvm-19/bin/clang
	wrap ld.lld usr/lib/llvm-19/bin/lld
	clang -no-canonical-prefixes -resource-dir "$root/usr/lib/llvm-19/lib/clang/19" -B "$work/bin" --sysroot="$root" \
		-fuse-ld=lld -O2 -Wall -Werror -Wno-tautological-compare -shared -fPIC -nostdlib -I"$root/usr/include/python3.13" "$recipe"/columns*.c \
		"$target"/usr/lib/*/{libsqlite3.so.0,libm.so.6,libc.so.6} -o "$site/_mayfly_sql.so"
	rm -r "$root"
}

prepare() {
	find "$site" -depth -type d -name tests -not -path '*/numpy/_core/tests' -exec rm -r {} +
	rm -rf "${site:?}/bin" "$root"/usr/share/{doc,info,locale,man}
	python3.13 -I -B "$image/fonts.py" "$root" "$site"
	# Some wheels hold files that only look like Python.
	python3.13 -m compileall -q -f -j 0 --invalidation-mode unchecked-hash -s "$root" -p / \
		"$root/usr/lib/python3.13" "$site" || true
	ln -sf python3.13 "$root/usr/bin/python3"
	ln -sf python3.13 "$root/usr/bin/python"
	mkdir -p "$root"/{dev,inputs,mnt/data,proc,sys,tmp}
	printf '%s\n' root:x:0:0::/:/bin/false sandbox:x:1000:1000::/tmp:/bin/sh >"$root/etc/passwd"
	printf '%s\n' root:x:0: sandbox:x:1000: >"$root/etc/group"
}

archive() {
	tar --create --file "$work/root.tar" --directory "$root" --owner 0 --group 0 --numeric-owner \
		--mode go-w,a+rX,ug-s --exclude ./usr/share/python-wheels .
}

mkdir -p "$work/done"
require
step system "1/5 Downloading Debian's Python (40 MB)" get_system
step wheels "2/5 Downloading and checking the wheels (170 MB)" install_wheels
step sql "3/5 Compiling the tables of mayfly.sql (130 MB)" build_sql
step prepare "4/5 Making the bytecode and the font cache" prepare
step archive "5/5 Packing" archive
