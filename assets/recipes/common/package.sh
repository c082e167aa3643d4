# shellcheck shell=bash
# shellcheck disable=SC2034 # the scripts that source this one use its variables
# What every package's build.sh starts with. runtime/build.sh runs it as
#
#   build.sh WORK_DIR OUT_DIR
#
# WORK_DIR/needs has a link to the output of each package that this one needs. A build that
# was interrupted is given the same WORK_DIR again, and an empty OUT_DIR to fill:
#
#   bin/       programs, which go on the PATH of the packages that need this one
#   include/   all that those packages compile against
#   lib/       objects and archives, which are linked into the runtime; those through
#              which an exception or a longjmp passes go in lib/unwinding/
#   files/     what the guest sees, from its root
#   NOTICES    the licences of lib/ and files/
#
# A package is built again when what it needs has another include/, so it must take nothing
# else from them into its own output.

# shellcheck source=assets/recipes/common/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh" "$1"

out=$2
recipe=$(cd "$(dirname "$0")" && pwd) # the package's own folder
needs=$work/needs
site=$work/site # where a package gathers what belongs in site-packages
sysroot=$needs/compiler/sysroot
lock_file=$recipe/sources.lock
mirror=$(<"$work/mirror")

# The machine's own programs come last, since it may have some of the same names.
PATH=$bin:$(printf '%s:' "$needs"/*/bin)$PATH
mkdir -p "$bin" "$work/done" "$out"/{lib,files}

# The extensions of WebAssembly that the compiler may use.
readonly target_flags=(-mbulk-memory -mnontrapping-fptoint -msign-ext)

# once COMMAND... runs the command, unless an interrupted build finished it. The command must
# not write to $out, which is emptied for each try.
once() {
	local marker
	marker=$work/done/$(checksum_of <(echo "$*"))
	if [[ -e $marker ]]; then
		return
	fi
	("$@")
	touch "$marker"
}

# get_source NAME unpacks a source of the lock into $src/NAME, and patches it. The patches
# for the source that the package is named after are in patches/, and others in patches/NAME/.
get_source() {
	local name=$1 patches=$recipe/patches/$1
	if [[ $name == "${recipe##*/}" ]]; then
		patches=$recipe/patches
	fi
	fetch "$name"
	unpack_tarball "$name"
	apply_patches "$patches" "$src/$name"
}

# get_wheels unpacks every wheel of the lock into $site. Only their Python and data are of use.
get_wheels() {
	local name names
	mapfile -t names < <(awk '$1 !~ /^#/ && $3 ~ /^pip:/ { print $1 }' "$lock_file")
	fetch_wheels "${names[@]}"
	for name in "${names[@]}"; do
		python3.13 -m zipfile --extract "$(download_path "$name")" "$site"
	done
}

# hide_build_paths FILE... takes this machine's paths out of files that record how they were built.
hide_build_paths() {
	local store=${out%/packages/*}
	sed -i "s|$work|/build|g; s|$store|/build|g" "$@"
}

# add_licence TITLE FILE adds a section to the runtime's NOTICES.
add_licence() {
	local title=$1 file=$2 rule
	rule=$(printf '=%.0s' {1..78})
	{
		printf '%s\n' "$rule" "$title" "$rule" ""
		cat "$file"
		echo
	} >>"$out/NOTICES"
}

# install_python FOLDER DESTINATION gives the guest a folder of Python, with its bytecode.
install_python() {
	python3.13 -I -B "$recipes/common/install.py" "$1" "$out/files" "$2"
}

# install_site gives the guest what is in $site, and adds the licences that wheels came with.
install_site() {
	local file wheel
	while IFS= read -r file; do
		wheel=${file#"$site"/}
		add_licence "${wheel%%.dist-info/*}" "$file"
	done < <(find "$site" -type f -path '*.dist-info/*' -iregex '.*/\(licen[cs]e\|copying\|notice\)[^/]*' | sort)

	find "$site" -depth \( -type d -name tests -o -name conftest.py \) -exec rm -r {} +
	install_python "$site" usr/lib/python3.13/site-packages
}
