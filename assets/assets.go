// Package assets holds what runs inside a sandbox, and the recipes that build the
// rest of it. It serves mayfly's own packages: the files may change in any release.
package assets

import (
	"embed"
	"io/fs"
)

//go:embed recipes
var recipes embed.FS

// Recipes has a folder for each thing that mayfly builds: base, data, science and image.
func Recipes() fs.FS {
	folders, err := fs.Sub(recipes, "recipes")
	if err != nil {
		panic(err) // only a malformed path can cause this
	}
	return folders
}
