#!/usr/bin/env bash
# FreeType, which reads fonts and draws their glyphs for matplotlib and Pillow.

# shellcheck source=assets/recipes/porting/port.sh
source "$(dirname "$0")/../../porting/port.sh"

allow_unwinding
compile_flags+=(-DFT2_BUILD_LIBRARY -DFT_CONFIG_OPTION_SYSTEM_ZLIB)
compile_flags+=(-I"$src/freetype/include" -I"$needs/cpython/include/zlib")

# These are what FreeType's docs/INSTALL.ANY lists for its default modules.
readonly sources=(
	base/ft{system,init,debug,base,bbox,bdf,bitmap,cid,fstype,gasp,glyph,mm,patent,pfr,stroke,synth,type1,winfnt}.c
	autofit/autofit.c bdf/bdf.c cff/cff.c cid/type1cid.c gzip/ftgzip.c lzw/ftlzw.c pcf/pcf.c pfr/pfr.c
	psaux/psaux.c pshinter/pshinter.c psnames/psnames.c raster/raster.c sdf/sdf.c sfnt/sfnt.c smooth/smooth.c
	svg/svg.c truetype/truetype.c type1/type1.c type42/type42.c winfonts/winfnt.c
)

compile() {
	cd "$work" || return
	printf '%s\n' "${sources[@]/#/$src/freetype/src/}" |
		xargs -d '\n' -n 1 -P "$jobs" wasm-cc "${compile_flags[@]}" "${c_flags[@]}" -O2 -c
}

install_interface() {
	local version
	# pkg-config knows FreeType by its libtool version, and not by that of the release.
	version=$(sed -n "s/^version_info='\(.*\)'/\1/p" "$src/freetype/builds/unix/configure.raw" | tr : .)
	mkdir -p "$out/include/pkgconfig"
	cp -r "$src/freetype/include" "$out/include/freetype2"
	printf '%s\n' "Name: freetype2" "Description: FreeType" "Version: $version" \
		"Cflags: -I\${pcfiledir}/../freetype2" >"$out/include/pkgconfig/freetype2.pc"
}

once get_source freetype
once compile
mkdir -p "$out/lib/unwinding"
llvm-ar rcs "$out/lib/unwinding/libfreetype.a" "$work"/*.o
install_interface
add_licence FreeType "$src/freetype/docs/FTL.TXT"
add_licence "Software incorporated in FreeType" "$src/freetype/LICENSE.TXT"
