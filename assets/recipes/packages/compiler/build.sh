#!/usr/bin/env bash
# Debian 13's clang, C library for WASI, Python and build tools. Every other package needs this one.
# wasm-cc compiles for the guest, and native-cc for this machine.

# shellcheck source=assets/recipes/common/package.sh
source "$(dirname "$0")/../../common/package.sh"

# The programs run from where they are unpacked.
bin=$out/bin
root=$out/root

readonly debian_packages=(
	clang-19 lld-19 llvm-19 libclang-rt-19-dev-wasm32
	python3.13 python3-pip-whl tcl8.6 make ninja-build pkgconf-bin patch xz-utils
)

# unpack_libc takes the C library as the compiler is taken: by name, checked against
# Debian's signed index. A checksum would not do, because any point release may replace
# the package, and mirrors then drop the old file.
unpack_libc() {
	(cd "$downloads" && debian_apt download wasi-libc && dpkg-deb -x ./wasi-libc*.deb "$out/wasi-libc")
	ln -s wasi-libc/usr "$out/sysroot"
}

define_programs() {
	local llvm=usr/lib/llvm-19 program
	local clang=("$bin/clang" -no-canonical-prefixes -resource-dir "$root/$llvm/lib/clang/19" -B "$bin")
	wrap clang $llvm/bin/clang
	define wasm-cc "${clang[@]}" --target=wasm32-wasi --sysroot="$out/sysroot"
	define native-cc "${clang[@]}" --sysroot="$root" -fuse-ld=lld -static
	wrap wasm-ld-19 $llvm/bin/lld
	wrap ld.lld $llvm/bin/lld
	wrap llvm-ar $llvm/bin/llvm-ar
	wrap llvm-nm $llvm/bin/llvm-nm

	define_python
	define python3 "$bin/python3.13"

	# SQLite generates its source with Tcl.
	wrap tclsh8.6 usr/bin/tclsh8.6
	define tclsh env TCL_LIBRARY="$root/usr/share/tcltk/tcl8.6" tclsh8.6

	for program in make ninja pkgconf patch xz; do
		wrap "$program" "usr/bin/$program"
	done
}

require_space "$out"
unpack_packages "$root" "${debian_packages[@]}"
unpack_libc
define_programs
add_licence wasi-libc "$out/wasi-libc/usr/share/doc/wasi-libc/copyright"
add_licence "LLVM's compiler-rt" "$root/usr/share/doc/libclang-rt-19-dev-wasm32/copyright"
