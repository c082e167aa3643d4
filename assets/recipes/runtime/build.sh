#!/usr/bin/env bash
# Builds a runtime: each of its packages that is not built yet, and then one archive of them all.
#
#   build.sh STORE PLAN ARCHIVE NAME RECIPE_ID
#
# internal/build/recipe writes PLAN. Each line has a package's name, the ID of its recipe, and
# the names of those that it needs. STORE keeps the packages from one build to the next.
# Standard output gets the name of each package as its build starts, and then "link".
#
# ARCHIVE appears whole or not at all. It is labelled with NAME and RECIPE_ID, and mayfly opens
# only an archive with the ID that it expects.
set -euo pipefail

store=$(mkdir -p "$1" && cd "$1" && pwd -P)
plan=$2
archive=$3
runtime=$4
recipe_id=$5

# shellcheck source=assets/recipes/common/common.sh
source "$(dirname "$0")/../common/common.sh" "$store/work/$runtime-$recipe_id"
# shellcheck source-path=assets/recipes
{
	source "$recipes/runtime/store.sh"
	source "$recipes/runtime/link.sh"
}

start_build
mapfile -t lines <"$plan"
for line in "${lines[@]}"; do
	read -r -a words <<<"$line"
	obtain_package "${words[@]}"
done

PATH=${built[compiler]}/bin:$PATH
rm -f "$work/done/link" # the archive of an earlier build may be gone
step link link link_and_pack
remove_unused_packages
rm -rf "$work"
