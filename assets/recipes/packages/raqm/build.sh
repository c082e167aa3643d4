#!/usr/bin/env bash
# Raqm, which lays out matplotlib's text. HarfBuzz shapes it, and SheenBidi finds its direction.

# shellcheck source=assets/recipes/porting/port.sh
source "$(dirname "$0")/../../porting/port.sh"

compile_flags+=(-I"$needs/freetype/include/freetype2" -I"$src/harfbuzz/src" -I"$src/sheenbidi/"{Headers,Source})
compile_flags+=(-DRAQM_SHEENBIDI -DRAQM_SHEENBIDI_GT_2_9 -DSB_CONFIG_UNITY -DNDEBUG)

# HarfBuzz only shapes here, on one thread. FreeType reads and draws the glyphs.
cpp_flags+=(-std=c++17 -Os -fno-exceptions -fno-rtti -fno-threadsafe-statics -DHAVE_FREETYPE)
cpp_flags+=(-DHAVE_FT_{GET_VAR_BLEND_COORDINATES,SET_VAR_BLEND_COORDINATES,DONE_MM_VAR,GET_TRANSFORM})
cpp_flags+=(-DHB_NO_{MT,MMAP,OPEN,GETENV,SETLOCALE,ATEXIT,BITMAP,CFF,COLOR,DRAW,MATH,OT_FONT})
cpp_flags+=(-DHB_NO_BUFFER_{MESSAGE,SERIALIZE,VERIFY} -DHB_NO_PRAGMA_GCC_DIAGNOSTIC_ERROR)

# install_interface makes the header that Raqm's own build would fill in, and copies the other.
install_interface() {
	local version major minor micro
	version=$(sed -n "s/^ *version *: '\([0-9.]*\)',$/\1/p" "$src/raqm/meson.build")
	IFS=. read -r major minor micro <<<"$version"
	mkdir -p "$out"/include/{raqm,pkgconfig}
	sed "s/@RAQM_VERSION_MAJOR@/$major/; s/@RAQM_VERSION_MINOR@/$minor/; s/@RAQM_VERSION_MICRO@/$micro/
		s/@RAQM_VERSION@/$version/" "$src/raqm/src/raqm-version.h.in" >"$out/include/raqm/raqm-version.h"
	cp "$src/raqm/src/raqm.h" "$out/include/raqm/"
	printf '%s\n' "Name: raqm" "Description: Raqm" "Version: $version" \
		"Cflags: -I\${pcfiledir}/../raqm" >"$out/include/pkgconfig/raqm.pc"
}

for name in raqm harfbuzz sheenbidi; do
	once get_source "$name"
done
install_interface
cd "$work" || exit
once wasm-cc "${compile_flags[@]}" "${c_flags[@]}" -O2 -I"$out/include/raqm" \
	-c "$src/sheenbidi/Source/SheenBidi.c" "$src/raqm/src/raqm.c"
once wasm-cc "${compile_flags[@]}" "${cpp_flags[@]}" -c "$src/harfbuzz/src/harfbuzz.cc"
llvm-ar rcs "$out/lib/libraqm.a" ./*.o

add_licence Raqm "$src/raqm/COPYING"
add_licence HarfBuzz "$src/harfbuzz/COPYING"
add_licence SheenBidi "$src/sheenbidi/LICENSE"
