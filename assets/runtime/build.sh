#!/usr/bin/env bash
# Builds CPython for WASI and packs it, with its library, into one archive.
#
#   build.sh WORK_DIR ARCHIVE
#
# Standard output gets a line as each step starts, standard error the cause of a
# failure, and WORK_DIR/log everything else. Finished steps are remembered, so a
# build that was interrupted carries on. ARCHIVE appears whole or not at all.
set -euo pipefail

recipe=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
work=$1
downloads=$work/downloads root=$work/root src=$work/src
jobs=$(nproc)
export PATH=$work/bin:$PATH LC_ALL=C.UTF-8 SOURCE_DATE_EPOCH=1735689600
unset "${!PYTHON@}" CC CPP CFLAGS CPPFLAGS LDFLAGS LIBS CPATH C_INCLUDE_PATH LIBRARY_PATH \
	LD_LIBRARY_PATH MAKEFLAGS MFLAGS MAKELEVEL

# shellcheck source-path=SCRIPTDIR
{
	source "$recipe/sources.sh"
	source "$recipe/toolchain.sh"
	source "$recipe/answers.sh"
	source "$recipe/edits.sh"
	source "$recipe/speed.sh"
}

readonly target_flags="-mbulk-memory -mnontrapping-fptoint -msign-ext"

exec 3>&1 4>&2

fail() {
	echo "$*" >&4
	exit 1
}

require() {
	local tool missing=()
	for tool in apt-get dpkg-deb awk sed grep tar gzip xargs flock sha256sum; do
		command -v "$tool" >/dev/null || missing+=("$tool")
	done
	((${#missing[@]} == 0)) || fail "the build needs these programs: ${missing[*]}"
	[[ -e $work/done/sources ]] || (($(df --output=avail -k "$work" | tail -n 1) > 1200 * 1024)) ||
		fail "the build needs 1.2 GB of free space in $work"
}

get_toolchain() {
	find_mirror
	unpack_toolchain
}

get_sources() {
	mirror=$(<"$work/mirror")
	unpack_sources
	(cd "$src/cpython" && edit_cpython && edit_for_speed)
}

build_libraries() {
	rm -rf "${work:?}/lib"
	mkdir "$work/lib"
	make -C "$work/lib" -f "$recipe/libraries.mk" sources=../src target_flags="$target_flags"
}

# Paths given to configure are relative: they end up inside the interpreter.
configure_cpython() {
	rm -rf "$work/python"
	mkdir -p "$work/python/Modules"
	cd "$work/python"
	cp "$recipe/Setup.local" Modules/
	known_answers >config.site
	CONFIG_SITE=./config.site ../src/cpython/configure \
		--host=wasm32-wasi --build="$(uname -m)-linux-gnu" --prefix=/usr \
		--with-build-python=python3.13 --with-pymalloc --with-pkg-config=no \
		--with-tzpath=/usr/share/zoneinfo --without-system-libmpdec --without-ensurepip \
		--disable-test-modules --disable-ipv6 \
		CC=wasm-cc AR=llvm-ar OPT="-DNDEBUG -O3" CFLAGS="$target_flags"
}

# configure uses one core, which leaves another for the libraries.
configure() {
	build_libraries &
	local libraries=$!
	(configure_cpython)
	wait "$libraries"
}

compile() {
	make -C "$work/python" -j "$jobs" EXTRA_CFLAGS="$(inlining_flags | xargs)" "${inlined_across[@]}"
	make -C "$work/python" -j "$jobs" libpython3.13.a
	make -C "$work/python" -o python.wasm pybuilddir.txt
}

link() {
	cd "$work/python"
	# shellcheck disable=SC2086 # the flags are separate words
	wasm-cc $target_flags -O2 -DNDEBUG -DPy_BUILD_CORE -Wall -Werror \
		-I. -I../src/cpython/Include -I../src/cpython/Include/internal -I../src/sqlite \
		"$recipe"/*.c libpython3.13.a Modules/*/*.a Modules/_decimal/libmpdec/libmpdec.a "$work"/lib/*.a \
		-ldl -lwasi-emulated-{signal,getpid,process-clocks} -mexec-model=reactor \
		-Wl,-z,stack-size=8388608,--stack-first,--strip-all,--fatal-warnings -o mayfly.wasm
}

pack() {
	python3.13 -I -B "$recipe/pack.py" "$work" "$archive.part"
	mv "$archive.part" "$archive"
}

# step NAME TITLE FUNCTION runs FUNCTION, unless an earlier build finished it.
step() {
	echo "$2" >&3
	[[ -e $work/done/$1 ]] && return
	# Not "if ( ... )": bash would switch errexit off inside.
	("$3") >>"$work/log" 2>&1 &
	wait $! || fail "the step \"$2\" failed. The end of $work/log:"$'\n'"$(tail -n 15 "$work/log")"
	touch "$work/done/$1"
}

main() {
	archive=$2
	mkdir -p "$work/done"
	require
	exec 5>"$work/lock" # held by every child too, so that none of an earlier build is still writing
	flock 5
	step toolchain "1/6 Downloading the compiler (130 MB)" get_toolchain
	step sources "2/6 Downloading and checking the sources (50 MB)" get_sources
	step configure "3/6 Configuring CPython; building zlib, bzip2, xz and SQLite" configure
	step compile "4/6 Compiling CPython (the long one)" compile
	step link "5/6 Linking" link
	rm -f "$work/done/pack"
	step pack "6/6 Packing the standard library" pack
}

if [[ ${BASH_SOURCE[0]} == "$0" ]]; then
	main "$@"
fi
