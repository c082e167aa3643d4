#!/usr/bin/env bash
# The pure Python packages for spreadsheets, documents, slides, PDF and plotly's charts.

# shellcheck source=assets/recipes/common/package.sh
source "$(dirname "$0")/../../common/package.sh"

rm -rf "$site"
get_wheels
apply_patches "$recipe/patches" "$site"

# These are for Jupyter.
rm -r "$site"/plotly/{labextension,package_data/widgetbundle.js}

# This decorative font is under the GPL, and nothing uses it unless asked to.
rm "$site"/reportlab/fonts/DarkGarden*

install_site
add_licence "Bitstream Vera, in reportlab" "$site/reportlab/fonts/bitstream-vera-license.txt"
