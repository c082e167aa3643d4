#!/usr/bin/env bash
# scikit-learn, without OpenMP. It takes BLAS from scipy's Cython modules.

# shellcheck source=assets/recipes/porting/meson.sh
source "$(dirname "$0")/../../porting/meson.sh"

PYTHONPATH+=:$needs/numpy/include:$needs/scipy/include # for their .pxd files
meson_properties+=("numpy-include-dir = '$needs/numpy/include/numpy/_core/include'")

# scikit-learn throws only when memory runs out, and then the guest traps.
cpp_flags+=(-fignore-exceptions -I"$recipe" -I"$needs/scipy/include")

# Its neighbours' trees cast const away. Any other wrong pointer is still an error.
c_flags+=(-Wno-incompatible-pointer-types-discards-qualifiers)

# allocate.c says why these are replaced.
for name in malloc calloc realloc; do
	c_flags+=("-D$name=checked_$name")
	cpp_flags+=("-D$name=checked_$name")
done

# adjust_integers follows patch 01, which gives intp_t 64 bits, with the changes that repeat on many lines.
adjust_integers() {
	local sklearn=$src/scikit-learn/sklearn

	# These say Py_ssize_t for the items of numpy's arrays, or keep products of counts in it.
	rewrite 's/\bPy_ssize_t\b/long long/g' "$sklearn"/{_isotonic,decomposition/_cdnmf_fast}.pyx \
		"$sklearn"/{datasets/_svmlight_format_fast,feature_extraction/_hashing_fast}.pyx \
		"$sklearn/metrics/cluster/_expected_mutual_info_fast.pyx"

	# These say intp_t for the shapes of Cython's views, which are pointer-sized.
	rewrite '/cimport/!s/\bintp_t\b/Py_ssize_t/g' "$sklearn"/svm/_libsvm{.pyx,.pxi,_sparse.pyx}

	rewrite '/printf|size %li/s/%li/%lli/g' "$sklearn/neighbors/_quad_tree.pyx"
}

get_sources() {
	get_source scikit-learn
	adjust_integers
}

# remove_sources takes out what only the build reads, since Meson installs the whole source tree.
remove_sources() {
	rm -r "$site"/sklearn/{_build_utils,svm/src,utils/src}
	find "$site" \( -name '*.tp' -o -name meson.build \) -delete
}

once get_tools
define python3 python3.13 # The library's own scripts ask for this name.
once get_sources
# Unlike in pandas and scipy, the loops that take the time are written in Cython here.
once configure_library scikit-learn -Doptimization=2 -Dwarning_level=0
compile_library scikit-learn
remove_sources

wasm-cc "${target_flags[@]}" -O2 -c "$recipe/allocate.c" -o "$out/lib/allocate.o"
add_metadata scikit-learn
install_modules
install_site
add_licence scikit-learn "$src/scikit-learn/COPYING"
add_licence "LIBSVM, in scikit-learn" <(sed '/^\*\//Q' "$src/scikit-learn/sklearn/svm/src/libsvm/svm.cpp")
add_licence "LIBLINEAR, in scikit-learn" "$src/scikit-learn/sklearn/svm/src/liblinear/COPYRIGHT"
for name in array_api_compat array_api_extra; do
	add_licence "$name, in scikit-learn" "$src/scikit-learn/sklearn/externals/$name/LICENSE"
done
