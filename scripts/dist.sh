#!/usr/bin/env bash
# Makes all that a release has, in dist/: archives, wheels, and an image for each Linux platform.
#
#   dist.sh PYTHON_DIR VERSION RUNTIME_ARCHIVE DATA_ARCHIVE SCIENCE_ARCHIVE [OS/ARCH]...
#
# PYTHON_DIR is what python.sh made, with the Makefile's packages in its folder "packing".
set -euo pipefail
python=$(cd "$1" && pwd)
version=$2
runtime_archive=$3
data_archive=$4
science_archive=$5
platforms=("${@:6}")
if ((${#platforms[@]} == 0)); then
	platforms=(linux/amd64 linux/arm64 darwin/amd64 darwin/arm64)
fi

for archive in "$runtime_archive" "$data_archive" "$science_archive"; do
	if [[ ! -f $archive ]]; then
		echo 'a runtime is missing or damaged: see what "bin/mayfly doctor" says' >&2
		exit 1
	fi
done

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
rm -rf dist
mkdir dist

# The overlay makes the compiler see the archives in the package that embeds them.
cat >"$stage/overlay.json" <<END
{"Replace": {
	"internal/wasm/cpython/runtime.zip": "$runtime_archive",
	"internal/wasm/cpython/data.zip": "$data_archive",
	"internal/wasm/cpython/science.zip": "$science_archive"
}}
END

# pack SCRIPT ARGUMENT... runs one of the scripts in scripts/packing.
pack() {
	local script=$1
	shift
	PYTHONPATH=$python/packing "$python/bin/python3.13" -B "scripts/packing/$script.py" "$@"
}

# make_archive makes the one whose binary has every runtime inside.
make_archive() {
	local name=mayfly-$version-$GOOS-$GOARCH
	mkdir "$stage/$name"
	cp README.md config.toml "$stage/$name"
	cp -R docs "$stage/$name"
	pack notices "$science_archive" >"$stage/$name/NOTICES"
	go build -trimpath -tags dist -overlay "$stage/overlay.json" -ldflags "$link_flags" \
		-o "$stage/$name/mayfly" ./cmd/mayfly
	tar -czf "dist/$name.tar.gz" -C "$stage" "$name"
	rm -r "${stage:?}/$name"
	echo "dist/$name.tar.gz"
}

# make_packages makes the wheel and the image, whose binary finds the runtimes as files beside it.
make_packages() {
	local beside
	beside="-X $(go list ./internal/wasm/cpython).installedFolder=../share/mayfly"
	go build -trimpath -ldflags "$link_flags $beside" -o "$stage/mayfly" ./cmd/mayfly

	pack notices "$runtime_archive" >"$stage/NOTICES"
	pack wheels command "$version" "$GOOS/$GOARCH" "$stage/mayfly" "$stage/NOTICES" "$runtime_archive"
	if [[ $GOOS == linux ]]; then
		pack notices "$science_archive" >"$stage/NOTICES"
		pack image "$version" "$GOARCH" "$stage/mayfly" "$stage/NOTICES" \
			"$runtime_archive" "$data_archive" "$science_archive"
	fi
}

pack wheels client "$version"
pack wheels runtime "$version" data "$data_archive"
pack wheels runtime "$version" science "$science_archive"

export CGO_ENABLED=0
link_flags="-s -w -X main.release=$version"
for platform in "${platforms[@]}"; do
	export GOOS=${platform%/*}
	export GOARCH=${platform#*/}
	make_packages
	make_archive
done
(cd dist && shasum -a 256 -- mayfly* >SHA256SUMS)
