#!/usr/bin/env bash
# Builds the base runtime: CPython for WASI, packed with its library into one archive.
#
#   build.sh WORK_DIR ARCHIVE RECIPE_ID
#
# ARCHIVE appears whole or not at all. It is labelled with RECIPE_ID, and mayfly opens
# only an archive with the ID that it expects: see internal/build/recipe.
set -euo pipefail

here=$(dirname "${BASH_SOURCE[0]}")
archive=$2
recipe_id=$3

# shellcheck source-path=assets/recipes/base
{
	source "$here/common.sh" "$1"
	source "$here/cpython.sh"
}

start_build
step toolchain "1/6 Downloading the compiler (130 MB)" get_toolchain
step sources "2/6 Downloading and checking the sources (50 MB)" get_sources
step configure "3/6 Configuring CPython; building zlib, bzip2, xz and SQLite" configure
step compile "4/6 Compiling CPython (the long one)" compile
step link "5/6 Linking" link
rm -f "$work/done/pack" # the archive of an earlier build may be gone
step pack "6/6 Packing the standard library" pack "$base/pack.py" "$archive" "$recipe_id"
