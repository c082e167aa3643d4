#!/usr/bin/env bash
# scipy, without the parts that native_only.py lists. The deprecated scipy.odr is its only Fortran.

# shellcheck source=assets/recipes/porting/meson.sh
source "$(dirname "$0")/../../porting/meson.sh"

readonly numpy_include=$needs/numpy/include/numpy/_core/include

allow_unwinding

# Natively Boost works in the processor's 80-bit floats. Here long double is emulated, and the
# C library's functions of it are no more exact than those of double.
cpp_flags+=(-DDUCC0_NO_LOWLEVEL_THREADING -DHIGHS_NO_DEFAULT_THREADS -DBOOST_MATH_PROMOTE_DOUBLE_POLICY=false)

meson_binaries+=("f2py = '$bin/f2py'")
meson_properties+=("numpy-include-dir = '$numpy_include'")
PKG_CONFIG_LIBDIR+=$work/pkgconfig

# Meson would put a long list of objects in a file, where cc.sh does not look.
export MESON_RSP_THRESHOLD=120000

# get_tools_and_numpy adds a native numpy to the tools. Cython and Meson must still see the guest's.
get_tools_and_numpy() {
	get_tools
	find "$work/tools/numpy" -name '*.pxd' -delete
	define cython env PYTHONPATH="$needs/numpy/include:$work/tools" python3.13 -P -m cython
	define f2py python3.13 -P -m numpy.f2py
	mkdir -p "$work/pkgconfig"
	printf '%s\n' "Name: numpy" "Description: numpy" "Version: $(f2py -v)" >"$work/pkgconfig/numpy.pc"
}

# widen_integers gives 64 bits to the long and Py_ssize_t that stand for numpy's integers, or hold
# a product of two sizes. Elsewhere they hold only positions in memory.
widen_integers() {
	local scipy=$src/scipy/scipy xsf=$src/scipy/subprojects/xsf/include/xsf
	local widen='s/\blong (n|k|i|base|start_index|quotient)\b/long long \1/g; s/\bPy_ssize_t\b/long long/g'
	rewrite "$widen" "$scipy"/special/{orthogonal_eval.pxd,xsf_wrappers.h,xsf_wrappers.cpp} \
		"$scipy/stats/_qmc_cy.pyx" "$xsf"/{lambertw,sph_bessel}.h
	rewrite '/^ctypedef double _proto_eval_/s/Py_ssize_t/long long/' "$scipy/special/cython_special.pyx"
	rewrite '/using [A-Za-z]*l[A-Za-z]*_/s/\blong int/long long int/g' "$xsf/numpy.h"
}

get_sources() {
	get_source scipy
	widen_integers
	cp "$recipe/nth_element.h" "$src/scipy/scipy/spatial/ckdtree/src/"
	cp "$recipe"/{nth_element,heaps}.h "$src/scipy/subprojects/highs/highs/"
}

# compile_without_tests is compile_library, less the modules and data that only scipy's tests use.
compile_without_tests() {
	local targets
	mapfile -t targets < <(python3.13 -I "$recipe/targets.py" "$work/scipy")
	ninja -C "$work/scipy" -j "$jobs" "${targets[@]}"
	meson install -C "$work/scipy" --no-rebuild --quiet --destdir "$site" --tags runtime,python-runtime,devel
}

# install_interface gives other packages the Cython declarations that they would find in an installed scipy.
install_interface() {
	mkdir "$out/include"
	(cd "$site" && find scipy -name '*.pxd' -exec cp --parents {} "$out/include" \;)
	cp "$recipe/nth_element.h" "$out/include/"
}

install_stand_ins() {
	local module
	for module in odr io/_fast_matrix_market/_fmm_core; do
		cp "$recipe/native_only.py" "$site/scipy/$module.py"
	done
}

once get_tools_and_numpy
once get_sources
# Cython's output is huge, and runs no faster at a higher level of optimisation.
once configure_library scipy -Doptimization=1 -Dwarning_level=0 -D{blas,lapack}=mayfly-lapack \
	-D_without-fortran=true -Duse-pythran=false
compile_without_tests
install_interface
install_stand_ins
hide_build_paths "$site/scipy/__config__.py"

add_metadata scipy
install_modules
install_site
add_licence scipy "$src/scipy/LICENSE.txt"
add_licence HiGHS "$src/scipy/subprojects/highs/LICENSE.txt"
add_licence "Software incorporated in scipy" "$src/scipy/LICENSES_bundled.txt"
