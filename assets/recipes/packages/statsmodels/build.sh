#!/usr/bin/env bash
# statsmodels, and the libraries that read its formulas. wrapt does without its optional C.
#
# statsmodels' own Meson files want a native numpy and git's tags. All that they do is compile each
# Cython file to a module, so this does the same with Ninja.

# shellcheck source=assets/recipes/porting/port.sh
source "$(dirname "$0")/../../porting/port.sh"

readonly sources=$src/statsmodels

PYTHONPATH+=:$needs/numpy/include:$needs/scipy/include # for their .pxd files

compile_flags+=(
	-Os -DNDEBUG -DNPY_NO_DEPRECATED_API=NPY_1_7_API_VERSION
	-I"$needs/numpy/include/numpy/_core/include" -I"$sources/statsmodels/includes"
)

# expand_templates writes the Cython files that have a copy of their code for each precision.
expand_templates() {
	local template
	while IFS= read -r template; do
		python3.13 -P "$sources/statsmodels/_build/tempita.py" "$template" --outfile "${template%.in}"
	done < <(find "$sources/statsmodels" -name '*.pyx.in')
	echo 'from scipy.linalg.cython_blas cimport blas_int, blas_bint' >"$sources/statsmodels/tsa/statespace/_blas_int.pxi"
}

get_sources() {
	get_source statsmodels
	expand_templates
}

# ninja_file MODULE... prints how to compile the modules, each of which is a path with no suffix. They
# share Cython's memory views, in _cyutility, since a copy of those would be most of a small module.
ninja_file() {
	local module
	local drop_folder='s|"[^"]*/_cyutility.pyx"|"_cyutility.pyx"|' # Its name differs from build to build.
	cat <<-END
		rule cython
		  command = cython -3 -I . --shared statsmodels._cyutility -M \$in -o \$out
		  depfile = \$out.dep
		rule shared_module
		  command = cython -3 --generate-shared \$out && sed -i '$drop_folder' \$out
		rule cc
		  command = wasm-cc ${compile_flags[*]} ${c_flags[*]} -c \$in -o \$out
		build statsmodels/_cyutility.c: shared_module
		build statsmodels/_cyutility.o: cc statsmodels/_cyutility.c
	END
	for module in "$@"; do
		echo "build $module.c: cython $module.pyx"
		echo "build $module.o: cc $module.c"
	done
}

compile_modules() {
	local modules
	mapfile -t modules < <(find "$sources" -path "$sources/statsmodels/*.pyx" -printf '%P\n' | sort)
	ninja_file "${modules[@]%.pyx}" >"$sources/build.ninja"
	ninja -C "$sources" -j "$jobs"
}

# gather_library fills $site, less the files that only the build reads and the raw forms of the data sets.
gather_library() {
	local object
	cp -r "$sources/statsmodels" "$site/"
	while IFS= read -r object; do
		link_module "${object%.o}.so" "$object"
	done < <(find "$site" -name '*.o')
	find "$site" \( -name '*.o' -o -name '*.dep' -o -name meson.build \) -delete
	rm -r "$site"/statsmodels/{_build,datasets/*/src}
}

once get_tools
once get_sources
compile_modules

rm -rf "$site"
get_wheels
find "$site/wrapt" -name '*.so' -delete
gather_library

add_metadata statsmodels
install_modules
install_site
add_licence statsmodels "$sources/LICENSE.txt"
add_licence "Software incorporated in statsmodels" "$sources/COPYRIGHTS.txt"
add_licence "qsturng, in statsmodels" "$sources/statsmodels/stats/libqsturng/LICENSE.txt"
add_licence "factor_rotation, in statsmodels" "$sources/statsmodels/multivariate/factor_rotation/LICENSE.txt"
