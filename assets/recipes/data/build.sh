#!/usr/bin/env bash
# Builds the data runtime: the CPython of ../base with numpy and pandas linked in.
#
#   build.sh WORK_DIR ARCHIVE RECIPE_ID
#
# The arguments are those of ../base/build.sh. Our changes to the two libraries are in
# patches/, and have one aim: that every result be what it is on 64-bit Linux.
set -euo pipefail

data=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
archive=$2
recipe_id=$3

# shellcheck source=assets/recipes/base/common.sh
source "$data/../base/common.sh" "$1"
# shellcheck source=assets/recipes/base/cpython.sh
source "$data/../base/cpython.sh"
# shellcheck source=assets/recipes/data/meson.sh
source "$data/meson.sh"

lock_files+=("$data/sources.lock")
export PYTHONPATH=$work/tools

get_data_sources() {
	get_data_tools

	fetch_sdist numpy
	unpack_tarball numpy
	apply_patches "$data/patches/numpy" "$src/numpy"

	fetch_sdist pandas
	unpack_tarball pandas
	apply_patches "$data/patches/pandas" "$src/pandas"
	widen_pandas_integers
}

# get_data_tools adds Ninja, Cython, Meson and the C++ library to the toolchain.
get_data_tools() {
	local package
	rm -rf "$work/extra" "$work/tools"
	mkdir "$work/extra"
	(cd "$work/extra" && debian_apt download ninja-build libc++{,abi}-19-dev-wasm32)
	for package in "$work"/extra/*.deb; do
		dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink --no-same-owner -C "$root"
	done
	pip install --quiet --only-binary :all: --no-cache-dir --root-user-action ignore \
		--target "$work/tools" --require-hashes --requirement "$data/tools.txt"

	wrap ninja usr/bin/ninja
	define python3 python3.13
	define cython python3.13 -P -m cython
	define meson python3.13 "$src/numpy/vendored-meson/meson/meson.py"
}

# fetch_sdist NAME gets a library's source from the package index.
fetch_sdist() {
	local name=$1 checksum location
	if is_fetched "$name"; then
		return
	fi

	# pip checks the hash before it unpacks anything.
	read -r checksum location < <(locked "$name")
	echo "${location#sdist:} --hash=sha256:$checksum" >"$work/$name.txt"

	# With this folder on its path, pip takes mesonpy.py for the library's build backend.
	rm -rf "$work/pip"
	PYTHONPATH=$data PYTHONDONTWRITEBYTECODE=1 pip download --no-deps --no-binary :all: --no-build-isolation \
		--no-cache-dir --dest "$work/pip" --requirement "$work/$name.txt"
	mv "$work"/pip/*.tar.gz "$(download_path "$name")"
}

# widen_pandas_integers turns Py_ssize_t into long long in the modules that keep counts,
# sums and products in it, as in the sum of ranks, where 32 bits would overflow. The other
# modules keep only positions in memory there. It is not a patch because it is the same
# change to more than 300 lines.
widen_pandas_integers() {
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

build_python() {
	configure
	compile
}

build_numpy() {
	write_cross_file
	configure_library numpy -Doptimization=2 -D{blas,lapack}=none \
		-Ddisable-{optimization,threading,highway,svml,intel-sort}=true
	compile_library numpy
}

build_pandas() {
	PYTHONPATH+=:$src/numpy # for numpy's .pxd files

	# Cython's output is huge, and runs no faster at a higher level of optimisation.
	NUMPY_INCLUDE=$site/numpy/_core/include configure_library pandas -Doptimization=1 -Dwarning_level=0
	compile_library pandas
}

start_build
step toolchain "1/8 Downloading the compiler (130 MB)" get_toolchain
step sources "2/8 Downloading and checking CPython's sources (40 MB)" get_sources
step data-sources "3/8 Downloading and checking numpy's and pandas' (30 MB)" get_data_sources
step python "4/8 Compiling CPython" build_python
step numpy "5/8 Compiling numpy" build_numpy
step pandas "6/8 Compiling pandas (the long one)" build_pandas
step link "7/8 Linking" link_with_libraries
rm -f "$work/done/pack" # the archive of an earlier build may be gone
step pack "8/8 Packing" pack "$data/pack_data.py" "$archive" "$recipe_id"
