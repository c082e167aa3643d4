#!/usr/bin/env bash
# The pure Python packages that scikit-learn needs: joblib, cloudpickle and threadpoolctl.

# shellcheck source=assets/recipes/common/package.sh
source "$(dirname "$0")/../../common/package.sh"

rm -rf "$site"
get_wheels
apply_patches "$recipe/patches" "$site"
rm -r "$site/joblib/test"
install_site
