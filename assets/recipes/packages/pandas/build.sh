#!/usr/bin/env bash
# pandas.

# shellcheck source=assets/recipes/porting/meson.sh
source "$(dirname "$0")/../../porting/meson.sh"

PYTHONPATH+=:$needs/numpy/include # for numpy's .pxd files
export NUMPY_INCLUDE=$needs/numpy/include/numpy/_core/include

# pandas throws only when memory runs out, and then the guest traps.
cpp_flags+=(-fignore-exceptions)

# widen_integers turns Py_ssize_t into long long in the modules that keep counts,
# sums and products in it, as in the sum of ranks, where 32 bits would overflow. The other
# modules keep only positions in memory there. It is not a patch because it is the same
# change to more than 300 lines.
widen_integers() {
	local libs=$src/pandas/pandas/_libs
	local widen='s/\bPy_ssize_t\b/long long/g'
	# The type is also imported by name, and long long needs no import.
	local drop_imports='s/^( *)long long,$//; s/^from cython cimport long long$//'

	rewrite "$widen; $drop_imports" \
		"$libs"/{algos,groupby,hashtable,index,interval,join,lib,missing,ops,reshape,sparse}.pyx \
		"$libs"/{algos,hashtable}.pxd \
		"$libs"/window/{aggregations,indexers}.pyx \
		"$libs"/{hashtable_class_helper,hashtable_func_helper,index_class_helper,intervaltree,sparse_op_helper}.pxi.in
}

get_sources() {
	get_source pandas
	widen_integers
}

once get_tools
once get_sources
# Cython's output is huge, and runs no faster at a higher level of optimisation.
once configure_library pandas -Doptimization=1 -Dwarning_level=0
compile_library pandas

add_metadata pandas
install_modules
install_site

# pandas' licence is the part of its PKG-INFO before the classifiers.
add_licence "pandas, and software incorporated in it" <(sed '/^Classifier:/Q' "$src/pandas/PKG-INFO")
