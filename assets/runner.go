package assets

import (
	"embed"
	"io/fs"
)

// The patterns name files, not folders. A folder would leave out the names that start with an
// underscore, and with "all:" it would take in __pycache__.
//
//go:embed runner/*.py runner/mayfly/*.py runner/mayfly/*/*.py
var runner embed.FS

// Runner is the guest's /opt. The Python package in it runs the code in every engine.
func Runner() fs.FS { return runner }
