#!/usr/bin/env bash
# matplotlib, with the font for Chinese, Japanese and Korean that the container image has.

# shellcheck source=assets/recipes/porting/meson.sh
source "$(dirname "$0")/../../porting/meson.sh"

allow_unwinding
meson_properties+=("devnull = '/dev/null'")

get_font() {
	(cd "$work" && debian_apt download fonts-wqy-microhei && dpkg-deb -x ./fonts-wqy-microhei*.deb "$root")
}

install_licences() {
	local file
	for file in "$src"/matplotlib/LICENSE/LICENSE* "$site"/matplotlib/mpl-data/fonts/ttf/LICENSE*; do
		add_licence "matplotlib: ${file##*/}" "$file"
	done
	add_licence "Anti-Grain Geometry, in matplotlib" "$src/matplotlib/extern/agg24-svn/src/copying"
	add_licence "WenQuanYi Micro Hei" "$root/usr/share/doc/fonts-wqy-microhei/copyright"
}

once get_tools
once get_source matplotlib
once get_font
once configure_library matplotlib -Doptimization=2 -Db_lto=false -Dsystem-{freetype,libraqm,qhull}=true
rm -rf "$site"
compile_library matplotlib
cp "$root"/usr/share/fonts/truetype/wqy/*.ttc "$site/matplotlib/mpl-data/fonts/ttf/"

add_metadata matplotlib
install_modules

# The wheels come after the modules, since fontTools has native ones that it can do without.
get_wheels
install_site
install_licences
