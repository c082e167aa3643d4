#!/usr/bin/env bash
# Makes the release archives, whose binaries have every runtime inside.
#
#   dist.sh VERSION RUNTIME_ARCHIVE DATA_ARCHIVE SCIENCE_ARCHIVE [OS/ARCH]...
set -euo pipefail
version=$1
runtime_archive=$2
data_archive=$3
science_archive=$4
platforms=("${@:5}")
if ((${#platforms[@]} == 0)); then
	platforms=(linux/amd64 linux/arm64 darwin/amd64 darwin/arm64)
fi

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

# go_modules prints the name and the folder of Go, and of each module in the binary.
go_modules() {
	echo "Go $(go env GOROOT)"
	go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/mayfly | sort -u
}

# notices prints the licences of the runtimes and of go_modules.
notices() {
	local name dir rule
	rule=$(printf '=%.0s' {1..78})
	bin/mayfly version --notices
	go_modules | while read -r name dir; do
		printf '\n%s\n%s\n%s\n\n' "$rule" "$name" "$rule"
		find "$dir" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) \
			-exec cat {} +
	done
}

export CGO_ENABLED=0
for platform in "${platforms[@]}"; do
	export GOOS=${platform%/*}
	export GOARCH=${platform#*/}
	name=mayfly-$version-$GOOS-$GOARCH
	echo "dist/$name.tar.gz"

	mkdir "$stage/$name"
	cp README.md config.toml "$stage/$name"
	cp -R docs "$stage/$name"
	notices >"$stage/$name/NOTICES"
	go build -trimpath -tags dist -overlay "$stage/overlay.json" -ldflags "-s -w -X main.release=$version" \
		-o "$stage/$name/mayfly" ./cmd/mayfly
	tar -czf "dist/$name.tar.gz" -C "$stage" "$name"
done
(cd dist && shasum -a 256 -- *.tar.gz >SHA256SUMS)
