#!/usr/bin/env bash
# contourpy, which traces matplotlib's contours.

# shellcheck source=assets/recipes/porting/meson.sh
source "$(dirname "$0")/../../porting/meson.sh"

allow_unwinding

once get_tools
once get_source contourpy
once configure_library contourpy -Doptimization=s -Dwerror=false
compile_library contourpy
hide_build_paths "$site/contourpy/util/_build_config.py"

add_metadata contourpy
install_modules
install_site
add_licence contourpy "$src/contourpy/LICENSE"
