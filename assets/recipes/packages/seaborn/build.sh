#!/usr/bin/env bash
# seaborn.

# shellcheck source=assets/recipes/common/package.sh
source "$(dirname "$0")/../../common/package.sh"

rm -rf "$site"
get_wheels
apply_patches "$recipe/patches" "$site"
install_site
