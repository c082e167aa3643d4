# shellcheck shell=bash
# Our changes to numpy and pandas. They have one aim: that a result be what it is
# on 64-bit Linux. Changes of one kind to many lines are made here, and the rest by
# the .patch files, each of which starts with its reason.

apply_patches() {
	local file
	for file in "$data/$1"-*.patch; do
		[[ ! -e $file ]] || patch --strip 1 --fuzz 0 --forward --input "$file"
	done
}

edit_numpy() {
	edit 's/defined\(__EMSCRIPTEN__\)/defined(__wasm__)/' numpy/_core/include/numpy/npy_cpu.h

	# intp is the default integer, and the type of every size, index and count. It
	# becomes 64 bits wide, although pointers are not.
	edit "/'NPY_SIZEOF_U?INTP'/s/size_t/long long/" numpy/_core/meson.build
	edit 's/^typedef Py_ssize_t npy_intp/typedef long long npy_intp/
		s/^typedef size_t npy_uintp/typedef unsigned long long npy_uintp/
		s/(define NPY_SIZEOF_HASH_T) NPY_SIZEOF_INTP/\1 NPY_SIZEOF_PY_INTPTR_T/' numpy/_core/include/numpy/npy_common.h
	edit 's/signed long (npy_u?intp)$/signed long long \1/' numpy/__init__.cython-30.pxd
	edit 's/NPY_SIZEOF_PY_INTPTR_T/NPY_SIZEOF_INTP/; s/Py_intptr_t/npy_intp/' numpy/_core/src/multiarray/nditer_impl.h

	# The legacy generator, behind np.random.seed and randint, works in C's long.
	edit 's/(define RAND_INT_TYPE) long/\1 int64_t/; s/(define RAND_INT_MAX) LONG_MAX/\1 INT64_MAX/' \
		numpy/_core/include/numpy/random/distributions.h
	edit 's/^#if ULONG_MAX <= 0xffffffffUL/#if 0/' numpy/random/src/distributions/distributions.c
	edit '/^ *\*/!s/\blong\b/int64_t/g' numpy/random/src/legacy/legacy-distributions.c
	edit "s/<long( ?\*)?>/<int64_t\1>/; s/\blong (\*|ni?\b)/int64_t \1/g" numpy/random/mtrand.pyx
	edit 's/cdef long LONG_MAX/cdef int64_t LONG_MAX "INT64_MAX"/' numpy/random/_common.pyx

	apply_patches numpy
}

edit_pandas() {
	edit 's/^import numpy as np$/import types; np = types.SimpleNamespace(get_include=lambda: os.environ["NUMPY_INCLUDE"])/
		s/os.path.relpath\(np.get_include\(\)\)/np.get_include()/' pandas/meson.build
	edit "s/version: run_command.*/version: '$(sed -n 's/^Version: //p' PKG-INFO)',/" meson.build

	# These modules keep counts, sums and products in Py_ssize_t, as in the sum of
	# ranks. The others keep only positions in memory there.
	edit 's/\bPy_ssize_t\b/long long/g; s/^( *)long long,$//; s/^from cython cimport long long$//' \
		pandas/_libs/{algos,groupby,hashtable,index,interval,join,lib,missing,ops,reshape,sparse}.pyx \
		pandas/_libs/{algos,hashtable}.pxd pandas/_libs/window/{aggregations,indexers}.pyx \
		pandas/_libs/{hashtable_class_helper,hashtable_func_helper,index_class_helper,intervaltree,sparse_op_helper}.pxi.in

	apply_patches pandas
}
