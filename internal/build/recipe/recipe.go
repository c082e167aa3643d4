// Package recipe identifies and unpacks the recipes in assets/recipes.
//
// What a recipe builds is labelled with the recipe's ID, and is built again when the ID
// changes. A build takes minutes, so the ID is a hash of the recipe's code alone: editing
// a comment leaves it as it is.
package recipe

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"sync"

	"github.com/mayfly-sandbox/mayfly/assets"
)

// A Recipe is a folder with pinned sources, a build.sh, and a Dockerfile that runs it.
type Recipe struct {
	// Folder is the name of its folder in assets/recipes.
	Folder string

	// inputs are patterns for the files and folders that the build reads.
	inputs []string

	// parent is the recipe whose every step this one runs too, if there is one.
	parent *Recipe

	once sync.Once
	id   string
}

var (
	// Base builds CPython and its standard library for WASI.
	Base = &Recipe{Folder: "base", inputs: []string{"base"}}

	// Data builds the same with numpy and pandas linked in.
	Data = &Recipe{Folder: "data", inputs: []string{"data"}, parent: Base}

	// Image builds the root file system of the containers.
	Image = &Recipe{
		Folder: "image",
		inputs: []string{"image", "base/common.sh", "base/sources.sh", "base/toolchain.sh", "base/columns*"},
	}
)

// ID identifies the recipe as it is in this program.
func (r *Recipe) ID() string {
	r.once.Do(func() {
		var parentID string
		if r.parent != nil {
			parentID = r.parent.ID()
		}
		id, err := r.hash(assets.Recipes(), parentID)
		if err != nil {
			panic(err) // the files are inside this program, so reading them cannot fail
		}
		r.id = id
	})
	return r.id
}

// hash returns the ID that the recipe has among the given files.
func (r *Recipe) hash(files fs.FS, parentID string) (string, error) {
	sum := sha256.New()
	_, _ = io.WriteString(sum, parentID)
	addFile := func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		code := withoutComments(path.Base(name), content)
		_, _ = fmt.Fprintf(sum, "%s %d\n", name, len(code))
		_, err = sum.Write(code)
		return err
	}

	for _, pattern := range r.inputs {
		matches, err := fs.Glob(files, pattern)
		if err != nil {
			return "", err
		}
		for _, match := range matches {
			if err := fs.WalkDir(files, match, addFile); err != nil {
				return "", err
			}
		}
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil)), nil
}

// Unpack replaces a folder with a copy of every recipe, since each uses files of the base's.
func Unpack(folder string) error {
	if err := os.RemoveAll(folder); err != nil {
		return err
	}
	return os.CopyFS(folder, assets.Recipes())
}
