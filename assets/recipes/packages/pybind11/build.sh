#!/usr/bin/env bash
# pybind11's headers, with which C++ libraries make their modules, patched for our numpy.

# shellcheck source=assets/recipes/porting/port.sh
source "$(dirname "$0")/../../porting/port.sh"

once get_source pybind11
cp -r "$src/pybind11/include" "$out/include"
mkdir "$out/include/pkgconfig"
version=$(sed -n '/^Version: /{s///p;q}' "$src/pybind11/PKG-INFO")
printf '%s\n' "Name: pybind11" "Description: pybind11" "Version: $version" \
	"Cflags: -I\${pcfiledir}/.." >"$out/include/pkgconfig/pybind11.pc"
add_licence pybind11 "$src/pybind11/LICENSE"
