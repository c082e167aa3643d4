module github.com/mayfly-sandbox/mayfly

go 1.26.8

require (
	github.com/gofrs/flock v0.13.2
	github.com/google/renameio/v2 v2.0.2
	github.com/tetratelabs/wazero v1.12.0
	golang.org/x/sys v0.50.0
)
