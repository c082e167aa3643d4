#!/usr/bin/env bash
# BLAS, CBLAS and LAPACK in all four precisions, with 32-bit integers.
#
# No Fortran compiler in Debian targets WebAssembly, so the reference sources are translated to C.
# The routines that take the time are our own, with SIMD: see the .cpp files.

# shellcheck source=assets/recipes/common/package.sh
source "$(dirname "$0")/../../common/package.sh"

readonly lapack=$src/lapack

# Fortran passes one array as several types, and multiplies complex numbers without care for infinities.
readonly flags=(
	"${target_flags[@]}" -msimd128 -O2 -fwrapv -fno-strict-aliasing -fcx-fortran-rules -fno-unroll-loops
	"-ffile-prefix-map=$work=/build"
)

# LAPACK's own build leaves out the first kind too, since they need the separate XBLAS. The routines
# for dynamic mode decomposition are Fortran 90 throughout, and neither numpy nor scipy has a use for them.
readonly needs_xblas='/.la_[a-z0-9_]+\.f$|(svxx|rfsx)\.f$'
readonly left_out="$needs_xblas|gedmd|/la_constants|/xerbla\.f$|BLAS/SRC/xerbla"

# Only these gain enough from vector loops to pay for the larger code.
readonly vectorised='BLAS/SRC/|/.(lasr|lascl|lacpy|laset|larfx|laqr5|lahqr)\.f$'

get_f2c() {
	unpack_packages "$root" f2c
	wrap f2c usr/bin/f2c
}

compile_ours() {
	local name
	mkdir -p "$work/ours"
	wasm-cc "${flags[@]}" -Wall -Werror -c "$recipe/by_hand.c" -o "$work/ours/by_hand.o"
	for name in product level3 vectors sums lu; do
		wasm-cc "${flags[@]}" -std=c++20 -nostdinc++ -fno-exceptions -fno-vectorize -Wall -Werror \
			-c "$recipe/$name.cpp" -o "$work/ours/$name.o"
	done
}

# list_sources divides the Fortran into lists, each of which becomes one C file. Starting the
# compiler for each of two thousand routines would take longer than compiling them.
list_sources() {
	printf '%s\n' "$lapack"/{SRC/*.{f,F,f90},BLAS/SRC/*.{f,f90},CBLAS/src/*.f} \
		"$lapack"/INSTALL/{?lamch,?roundup_lwork,ilaver}.f | grep -Ev "$left_out" >all
	llvm-nm --extern-only --defined-only --just-symbol-name "$work"/ours/*.o | sed -n 's|^\(.*\)_$|/\1.f|p' >ours

	grep -Ff ours all >replaced.list
	grep -vFf ours all | grep -E "$vectorised" | split -d -l 100 --additional-suffix .list - vector
	grep -vFf ours all | grep -Ev "$vectorised" | split -d -l 100 --additional-suffix .list - plain
}

translate() {
	mkdir -p "$work/c"
	cd "$work/c" || exit
	list_sources
	printf '%s\n' ./*.list | xargs -P "$jobs" -n 1 python3.13 -B "$recipe/translate.py"

	# Of the routines that ours replace, only the prototypes are wanted.
	cat replaced.h vector*.h plain*.h >routines.h
}

# compile_each PREFIX FLAG... compiles the translated files whose names start with the prefix.
compile_each() {
	local prefix=$1
	shift
	cd "$work/c" || exit
	printf '%s\n' "$prefix"*.c | xargs -P "$jobs" -n 1 wasm-cc "${flags[@]}" -std=gnu17 -I"$recipe" -I. \
		-finline-hint-functions -Werror -Wno-parentheses -Wno-deprecated-non-prototype "$@" -c
}

compile_cblas() {
	local headers=$lapack/CBLAS/include
	cp "$headers/cblas_mangling_with_flags.h.in" "$headers/cblas_mangling.h"
	printf '#include "%s"\n' "$lapack"/CBLAS/src/cblas_*.c | grep -v cblas_xerbla >"$work/c/cblas.c"
	wasm-cc "${flags[@]}" -fno-vectorize -Wno-macro-redefined -I"$headers" -c "$work/c/cblas.c" -o "$work/c/cblas.o"
}

once get_f2c
once get_source lapack
once compile_ours
once translate
once compile_each vector
once compile_each plain -fno-vectorize -fno-slp-vectorize
once compile_cblas

llvm-ar rcs "$out/lib/liblapack.a" "$work"/{ours,c}/*.o
mkdir -p "$out/include/pkgconfig"
cp "$lapack"/CBLAS/include/cblas{,_64,_mangling}.h "$out/include"
cp "$recipe/mayfly-lapack.pc" "$out/include/pkgconfig"
add_licence LAPACK "$lapack/LICENSE"
