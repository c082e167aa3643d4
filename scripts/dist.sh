#!/usr/bin/env bash
# Makes the release archives, whose binaries have both runtimes inside.
#
#   dist.sh VERSION RUNTIME_ARCHIVE DATA_ARCHIVE [OS/ARCH]...
set -euo pipefail
version=$1 runtime=$2 data=$3
shift 3
(($#)) || set -- linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
rm -rf dist
mkdir dist
printf '{"Replace": {"internal/wasm/cpython/runtime.zip": "%s", "internal/wasm/cpython/data.zip": "%s"}}' \
	"$runtime" "$data" >"$stage/overlay.json"

# notices prints the licences of the runtime, of Go, and of each module in the binary.
notices() {
	bin/mayfly version --notices
	{
		echo "Go $(go env GOROOT)"
		go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/mayfly | sort -u
	} | while read -r name dir; do
		printf '\n%s\n%s\n%s\n\n' "${rule:=$(printf '=%.0s' {1..78})}" "$name" "$rule"
		find "$dir" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) -exec cat {} +
	done
}

for platform; do
	name=mayfly-$version-${platform/\//-}
	echo "dist/$name.tar.gz"
	mkdir "$stage/$name"
	cp README.md config.toml "$stage/$name"
	cp -R docs "$stage/$name"
	export GOOS=${platform%/*} GOARCH=${platform#*/} CGO_ENABLED=0
	notices >"$stage/$name/NOTICES"
	go build -trimpath -tags dist -overlay "$stage/overlay.json" -ldflags "-s -w -X main.release=$version" \
		-o "$stage/$name/mayfly" ./cmd/mayfly
	tar -czf "dist/$name.tar.gz" -C "$stage" "$name"
done
(cd dist && shasum -a 256 -- *.tar.gz >SHA256SUMS)
