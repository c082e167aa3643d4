# shellcheck shell=bash
# Builds each package once, and keeps it in the store:
#
#   packages/NAME-ID-KEY/   its output, which common/package.sh describes
#   work/NAME/              its sources and objects, until it is built
#
# ID stands for the package's recipe, and KEY for what it was compiled against.

readonly days_kept=30

declare -A built # from a package's name to its output
outputs=()       # the same outputs, in the plan's order

# obtain_package NAME ID NEED... builds a package, unless the store has it.
obtain_package() {
	local name=$1 id=$2
	shift 2
	local out
	out=$store/packages/$name-$id-$(key_of "$@")

	if [[ ! -e $out/interface ]]; then
		echo "$name"
		build_package "$name" "$out" "$@"
	fi
	touch "$out/interface" # its time says when the package was last used
	built[$name]=$out
	outputs+=("$out")
}

# key_of NEED... hashes what a package is compiled against. The store's path is part of that,
# since the compiler runs only where it was unpacked.
key_of() {
	local need
	{
		echo "$store"
		for need in "$@"; do
			cat "${built[$need]}/interface"
		done
	} | sha256sum | cut -c 1-8
}

# interface_of OUT hashes what a package offers to others. Everything is linked last, so a change
# that leaves a library's headers alone does not have those that use it built again.
interface_of() {
	local out=$1
	if [[ -d $out/bin || ! -d $out/include ]]; then
		echo "${out##*/}"
		return
	fi
	(cd "$out/include" && find . -type f -print0 | sort -z | xargs -0 sha256sum) | sha256sum
}

# build_package NAME OUT NEED... carries on with an interrupted build, or else starts one.
build_package() {
	local name=$1 out=$2 folder=$store/work/$1
	use_one_mirror

	# Another runtime's build may want the same package. Children inherit the lock, as in start_build.
	exec 6>"$folder.lock"
	flock 6

	if [[ ! -e $out/interface && -e $folder/for-${out##*/} ]]; then
		run_package "$name" "$out"
	fi
	if [[ ! -e $out/interface ]]; then
		prepare_work_folder "$@"
		run_package "$name" "$out"
	fi
	if [[ ! -e $out/interface ]]; then
		fail "building $name failed. The end of $folder/log:"$'\n'"$(tail -n 15 "$folder/log")"
	fi

	if [[ -z ${KEEP_WORK:-} ]]; then
		rm -rf "$folder"
	fi
	exec 6>&-
}

# use_one_mirror finds a Debian mirror, the first time that this build needs one.
use_one_mirror() {
	if [[ -z ${mirror:-} ]]; then
		find_mirror >>"$work/log" 2>&1
	fi
}

# prepare_work_folder NAME OUT NEED... starts afresh. The build gets its own copy of the recipes,
# so that the paths in it are the same whichever runtime it is for.
prepare_work_folder() {
	local name=$1 out=$2 folder=$store/work/$1 need
	shift 2
	rm -rf "$folder"
	mkdir -p "$folder/needs"
	cp -r "$recipes" "$folder/recipes"
	touch "$folder/for-${out##*/}"
	for need in "$@"; do
		ln -s "${built[$need]}" "$folder/needs/$need"
	done
}

# run_package NAME OUT runs the package's build.sh. If that succeeds, OUT gets its interface.
run_package() {
	local name=$1 out=$2 folder=$store/work/$1
	rm -rf "$out"
	mkdir -p "$out"
	cp "$work/mirror" "$folder/mirror"
	ln -sfn "$work/apt" "$folder/apt"

	if ! bash "$folder/recipes/packages/$name/build.sh" "$folder" "$out" >>"$folder/log" 2>&1 </dev/null; then
		rm -rf "$out"
		return
	fi
	interface_of "$out" >"$folder/interface"
	mv "$folder/interface" "$out/interface"
}

# remove_unused_packages frees the space of packages that no build has wanted for some time.
remove_unused_packages() {
	local marker
	while IFS= read -r marker; do
		rm "$marker" # first, so that a package that is half removed counts as not built
		rm -rf "${marker%/interface}"
	done < <(find "$store/packages" -mindepth 2 -maxdepth 2 -name interface -mtime +$days_kept)
}
