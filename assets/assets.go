// Package assets holds what runs inside a sandbox, and the recipes that build the
// rest of it. It serves mayfly's own packages: the files may change in any release.
package assets

import (
	"embed"
	"io/fs"
)

var (
	//go:embed runtime data image
	recipes embed.FS
	//go:embed runner/*.py runner/mayfly/*.py
	runner embed.FS
)

// Recipes has a folder for each thing that mayfly builds.
func Recipes() fs.FS { return recipes }

// Runner is the guest's /opt. The Python package in it runs the code in every engine.
func Runner() fs.FS { return runner }
