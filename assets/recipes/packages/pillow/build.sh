#!/usr/bin/env bash
# Pillow, with PNG, JPEG and FreeType. Like the container's, it lays out text without Raqm.

# shellcheck source=assets/recipes/porting/port.sh
source "$(dirname "$0")/../../porting/port.sh"

readonly top=$src/pillow/src

compile_flags+=(-O2 -DNDEBUG -DHAVE_LIBJPEG -DHAVE_LIBZ -Werror=cast-function-type-mismatch)
compile_flags+=(-I"$needs/cpython/include/zlib" -I"$needs/libjpeg/include" -I"$needs/freetype/include/freetype2")

# libjpeg reports errors by longjmp.
allow_unwinding

# build_module NAME SOURCE... builds one of the extension modules that setup.py lists.
build_module() {
	local name=$1 version
	shift
	local objects=("${@/%.c/.o}")
	version=$(sed -n 's/^__version__ = //p' PIL/_version.py)
	make --silent -f /dev/null -j "$jobs" CC=wasm-cc \
		CFLAGS="${compile_flags[*]} ${c_flags[*]} -DPILLOW_VERSION='$version'" "${objects[@]}"
	link_module "$site/PIL/$name.so" "${objects[@]}"
}

once get_source pillow
cd "$top" || exit
rm -rf "$site"
mkdir "$site"
cp -r PIL "$site/"

build_module _imaging _imaging.c {decode,encode,map,display,outline,path}.c libImaging/*.c
build_module _imagingft _imagingft.c libImaging/Mode.c
build_module _imagingmath _imagingmath.c libImaging/Mode.c
build_module _imagingmorph _imagingmorph.c libImaging/Mode.c

add_metadata pillow
install_modules
install_site
add_licence Pillow "$src/pillow/LICENSE"
