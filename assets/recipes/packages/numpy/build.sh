#!/usr/bin/env bash
# numpy, with an intp of 64 bits although pointers have 32.

# shellcheck source=assets/recipes/porting/meson.sh
source "$(dirname "$0")/../../porting/meson.sh"

compile_flags+=(-I"$recipe")

# numpy throws only when memory runs out or an invariant breaks, and then the guest traps.
cpp_flags+=(-fignore-exceptions)

# Our LAPACK's subroutines return nothing, as in Fortran. numpy declares them as its own copy has them.
declare_subroutines() {
	local folder=$src/numpy/numpy/linalg
	rewrite 's/^extern "C" fortran_int$/extern "C" void/; s/^static fortran_int (copy|getrf)\(/static void \1(/' \
		"$folder/umath_linalg.cpp"
	rewrite 's/^extern fortran_int (FNAME\([dz])/extern void \1/; s/lapack_lite_status =$/& 0;/' \
		"$folder/lapack_litemodule.c"
}

configure() {
	define meson python3.13 "$src/numpy/vendored-meson/meson/meson.py"
	configure_library numpy -Doptimization=2 -D{blas,lapack}=mayfly-lapack -Dallow-noblas=false \
		-Ddisable-{optimization,threading,highway,svml,intel-sort}=true
}

# install_interface gives other packages the headers, Cython declarations and static libraries
# that they would find in an installed numpy.
install_interface() {
	mkdir "$out/include"
	(cd "$site" && find numpy \( -name '*.h' -o -name '*.pxd' -o -name '*.a' \) -exec cp --parents {} "$out/include" \;)
	cp "$site/numpy/f2py/src/fortranobject.c" "$out/include/numpy/f2py/src/"
}

install_support() {
	local name
	for name in files floats wrapped; do
		wasm-cc "${compile_flags[@]}" -O2 -Wall -Werror -c "$recipe/$name.c" -o "$out/lib/$name.o"
	done
	for name in vector_{loops,math,casts}; do
		wasm-cc "${compile_flags[@]}" -msimd128 -O2 -std=c++20 -nostdinc++ -fno-exceptions -fno-strict-aliasing \
			-fno-vectorize -fno-unroll-loops -Wall -Werror -c "$recipe/$name.cpp" -o "$out/lib/$name.o"
	done

	# Without this, the C library refuses to print or read a long double.
	cp "$sysroot/lib/wasm32-wasi/libc-printscan-long-double.a" "$out/lib/"
}

install_licences() {
	add_licence numpy "$src/numpy/LICENSE.txt"
	add_licence "Software incorporated in numpy" "$src/numpy/LICENSES_bundled.txt"
	add_licence numpy.random "$src/numpy/numpy/random/LICENSE.md"
	add_licence "pocketfft, in numpy" "$src/numpy/numpy/fft/pocketfft/LICENSE.md"
}

once get_tools
once get_source numpy
once declare_subroutines
once configure
compile_library numpy
install_interface

# These are for compiling against numpy, or for its own tests. f2py's Python stays, since
# "from numpy import *" imports it.
rm -rf "$site"/numpy/{f2py/src,distutils,_pyinstaller,random/_examples,_core/include,_core/lib,_core/_simd.*}
hide_build_paths "$site/numpy/__config__.py"

add_metadata numpy
install_modules
install_support
install_site
install_licences
