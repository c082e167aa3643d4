# shellcheck shell=bash
# Fetches, unpacks and patches what a lock file lists. Nothing is used unless its
# checksum matches.
#
# A line of a lock has a name, a SHA-256, and a location. The location is a URL, "pool/..."
# for a path on any Debian mirror, "pip:REQUIREMENT" for a wheel, or "sdist:REQUIREMENT" for
# a Python package's source. A name with several lines is taken from the first that can be
# downloaded.

# Whoever fetches something sets this.
lock_file=

# locked NAME prints a source's lines in the lock: its SHA-256, and where it is found.
locked() {
	awk -v name="$1" '$1 == name { print $2, $3 }' "$lock_file"
}

# download_path NAME prints where a source is kept once it is fetched.
download_path() {
	echo "$downloads/$1"
}

# checksum_of FILE prints a file's SHA-256.
checksum_of() {
	sha256sum <"$1" | awk '{ print $1 }'
}

# is_fetched NAME succeeds if an earlier build left the source, and it matches the lock.
is_fetched() {
	local name=$1 file
	file=$(download_path "$name")
	[[ -f $file && $(locked "$name") == *"$(checksum_of "$file") "* ]]
}

# download_url LOCATION prints the URL of a location in the lock.
download_url() {
	local location=$1
	if [[ $location != pool/* ]]; then
		echo "$location"
		return
	fi
	location=${location//+/%2b}
	echo "$mirror/${location//\~/%7e}"
}

# download LOCATION FILE gets what a location in the lock stands for.
download() {
	local location=$1 file=$2
	if [[ $location == sdist:* ]]; then
		python-with-pip "$recipes/common/sdist.py" "${location#sdist:}" "$file"
		return
	fi
	/usr/lib/apt/apt-helper -q -o APT::Sandbox::User="$(id -un)" -o Acquire::Retries=3 \
		download-file "$(download_url "$location")" "$file"
}

# fetch NAME downloads a source from the first of its locations that has it. A file that
# is there with the wrong checksum ends the build: it is no reason to try the next.
fetch() {
	local name=$1 lines line checksum location file
	if is_fetched "$name"; then
		return
	fi
	file=$(download_path "$name")
	mkdir -p "$downloads"

	mapfile -t lines < <(locked "$name")
	for line in "${lines[@]}"; do
		read -r checksum location <<<"$line"
		rm -f "$file.part"
		if ! download "$location" "$file.part"; then
			continue
		fi
		if [[ $(checksum_of "$file.part") != "$checksum" ]]; then
			fail "the download of $name does not match its checksum in sources.lock"
		fi
		mv "$file.part" "$file"
		return
	done
	fail "could not download $name from any of its locations in sources.lock"
}

# fetch_wheels NAME... starts pip once for all, since it takes longer to start than to download.
fetch_wheels() {
	local name location wheel missing=()
	for name in "$@"; do
		if ! is_fetched "$name"; then
			read -r _ location < <(locked "$name")
			missing+=("${location#pip:}")
		fi
	done
	if ((${#missing[@]} == 0)); then
		return
	fi

	rm -rf "$work/pip"
	mkdir -p "$downloads"
	pip download --no-deps --only-binary :all: --no-cache-dir \
		--platform manylinux2014_x86_64 --python-version 3.13 --dest "$work/pip" "${missing[@]}"

	# A wheel is known by its checksum, since its file name is the publisher's choice.
	for wheel in "$work"/pip/*.whl; do
		name=$(awk -v checksum="$(checksum_of "$wheel")" '$2 == checksum { print $1 }' "$lock_file")
		if [[ -z $name ]]; then
			fail "the download of ${wheel##*/} does not match its checksum in sources.lock"
		fi
		mv "$wheel" "$(download_path "$name")"
	done
}

# unpack_tarball NAME unpacks a fetched source into $src/NAME.
unpack_tarball() {
	local name=$1
	rm -rf "${src:?}/$name"
	mkdir -p "$src/$name"
	tar -xf "$(download_path "$name")" -C "$src/$name" --strip-components=1 --no-same-owner
}

# apply_patches FOLDER TREE applies a folder's patches to a source tree, in the order of
# their names. A patch starts with its reason. The patch program is never shown that part,
# so no wording there can change the build.
apply_patches() {
	local folder=$1 tree=$2 file
	for file in "$folder"/*.patch; do
		if [[ ! -e $file ]]; then
			return
		fi
		echo "Applying $file"
		sed -n '/^--- /,$p' "$file" |
			patch --directory "$tree" --strip 1 --fuzz 0 --forward --batch --no-backup-if-mismatch
	done
}

# rewrite SCRIPT FILE... runs a sed script on each file, and fails if one stays the same.
# It is only for a mechanical change to a generated file or to hundreds of lines, where a
# patch would be a copy of the source. Any other change is a patch.
rewrite() {
	local script=$1 file
	shift
	for file in "$@"; do
		sed -E "$script" "$file" >"$file.new"
		if [[ $(checksum_of "$file") == "$(checksum_of "$file.new")" ]]; then
			fail "an edit no longer applies to $file: $script"
		fi
		mv "$file.new" "$file"
	done
}
