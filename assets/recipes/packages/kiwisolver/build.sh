#!/usr/bin/env bash
# kiwisolver, which solves matplotlib's constrained layouts.

# shellcheck source=assets/recipes/porting/port.sh
source "$(dirname "$0")/../../porting/port.sh"

allow_unwinding
cpp_flags+=(-std=c++17 -I"$src/kiwisolver" -I"$src/cppy/cppy/include")

get_sources() {
	get_source kiwisolver
	site=$src/cppy get_wheels
}

once get_sources
rm -rf "$site"
mkdir "$site"
cp -r "$src/kiwisolver/py/kiwisolver" "$site/"
mkdir -p "$work/objects"
cd "$work/objects" || exit
once wasm-cc "${compile_flags[@]}" "${cpp_flags[@]}" -Os -DNDEBUG -c "$src"/kiwisolver/py/src/*.cpp
link_module "$site/kiwisolver/_cext.so" ./*.o

add_metadata kiwisolver
install_modules
install_site
add_licence kiwisolver "$src/kiwisolver/LICENSE"
add_licence "cppy, in kiwisolver" "$src"/cppy/*.dist-info/LICENSE
