#!/usr/bin/env bash
# Qhull, which makes matplotlib's Delaunay triangulations.

# shellcheck source=assets/recipes/porting/port.sh
source "$(dirname "$0")/../../porting/port.sh"

allow_unwinding

install_interface() {
	mkdir -p "$out"/include/{qhull/libqhull_r,pkgconfig}
	cp "$src"/qhull/src/libqhull_r/*.h "$out/include/qhull/libqhull_r/"
	printf '%s\n' "Name: qhull_r" "Description: Qhull" "Version: 8.0.2" \
		"Cflags: -I\${pcfiledir}/../qhull" >"$out/include/pkgconfig/qhull_r.pc"
}

once get_source qhull
cd "$work" || exit
once wasm-cc "${compile_flags[@]}" "${c_flags[@]}" -O2 -c "$src"/qhull/src/libqhull_r/*.c
mkdir -p "$out/lib/unwinding"
llvm-ar rcs "$out/lib/unwinding/libqhull_r.a" ./*.o
install_interface
add_licence Qhull "$src/qhull/COPYING.txt"
