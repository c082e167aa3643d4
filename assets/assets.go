// Package assets holds what runs inside a sandbox, and the recipes that build the
// rest of it. It serves mayfly's own packages: the files may change in any release.
package assets

import (
	"embed"
	"io/fs"
)

//go:embed runtime data image
var recipes embed.FS

// Recipes has a folder for each thing that mayfly builds.
func Recipes() fs.FS { return recipes }
