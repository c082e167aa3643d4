name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write

jobs:
  archives:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - name: Build the runtimes, the archives, the wheels and the images
        run: make dist VERSION="$GITHUB_REF_NAME"
      - name: Try an archive, with no runtime in the cache
        run: |
          tar -xzf dist/*-linux-amd64.tar.gz -C "$RUNNER_TEMP"
          XDG_CACHE_HOME="$RUNNER_TEMP/cache" "$RUNNER_TEMP"/mayfly-*/mayfly run examples/sales.py --file examples/sales.csv
      - name: Publish
        run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
