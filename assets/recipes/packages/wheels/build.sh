#!/usr/bin/env bash
# The pure Python packages that every runtime has, and the system's time zones.

# shellcheck source=assets/recipes/common/package.sh
source "$(dirname "$0")/../../common/package.sh"

# install_time_zones gives zoneinfo and dateutil pytz's files, because those have the table of
# 32-bit times. dateutil reads no other, and takes a file without it, such as those of the
# tzdata wheel, to mean UTC.
install_time_zones() {
	mkdir -p "$out/files/usr/share"
	cp -r "$site/pytz/zoneinfo" "$out/files/usr/share/"
}

rm -rf "$site"
get_wheels
apply_patches "$recipe/patches" "$site"

# These are sympy's command and benchmarks, and what stands for PyYAML's C extension.
rm -r "$site/isympy.py" "$site/_yaml"
find "$site" -depth -type d -name benchmarks -exec rm -r {} +

install_site
install_time_zones
