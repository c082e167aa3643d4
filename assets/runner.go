package assets

import (
	"embed"
	"io/fs"
)

//go:embed runner/*.py runner/mayfly/*.py
var runner embed.FS

// Runner is the guest's /opt. The Python package in it runs the code in every engine.
func Runner() fs.FS { return runner }
