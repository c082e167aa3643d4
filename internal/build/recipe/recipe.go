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
	"slices"
	"strings"
	"sync"

	"github.com/mayfly-sandbox/mayfly/assets"
)

// packageList is the file in a runtime's folder that lists its packages.
const packageList = "packages.txt"

// A Recipe says how to build a runtime or the image.
type Recipe struct {
	// Folder is the name of its folder in assets/recipes.
	Folder string

	// inputs are patterns for the files and folders that the build reads, besides its packages.
	inputs []string

	// scripts are patterns for what the builds of its packages share. The image has no packages.
	scripts []string

	// parent is the recipe whose packages and inputs this one has too, if there is one.
	parent *Recipe

	once     sync.Once
	contents contents
}

// contents is what is worked out from a recipe's files.
type contents struct {
	id       string
	packages []Package
}

var (
	// Base builds CPython and its standard library for WASI.
	Base = &Recipe{Folder: "base", inputs: []string{"runtime", "base/*.[ch]"}, scripts: []string{"common"}}

	// Data builds the same with the libraries for tables, charts and reports linked in.
	Data = &Recipe{Folder: "data", scripts: []string{"common", "porting"}, parent: Base}

	// Science builds the same again with the libraries for statistics and models.
	Science = &Recipe{Folder: "science", scripts: []string{"common", "porting"}, parent: Data}

	// Image builds the root file system of the containers.
	Image = &Recipe{
		Folder: "image",
		inputs: []string{"image", "common/common.sh", "common/sources.sh", "common/toolchain.sh", "base/columns*"},
	}
)

// ID identifies the recipe as it is in this program.
func (r *Recipe) ID() string { return r.embedded().id }

// Packages returns a runtime's packages, each after those that it needs.
func (r *Recipe) Packages() []Package { return r.embedded().packages }

// Modules returns the top-level modules that the recipe adds to the base runtime's. It tells
// what a runtime or an image would bring when there is none to ask.
func (r *Recipe) Modules() []string {
	list, _ := fs.ReadFile(assets.Recipes(), path.Join(r.Folder, "modules.txt"))
	modules := strings.Fields(string(withoutCommentLines(list)))
	if r.parent == nil {
		return modules
	}
	return append(modules, r.parent.Modules()...)
}

// Plan returns the packages as runtime/build.sh reads them.
func (r *Recipe) Plan() string { return plan(r.Packages()) }

func plan(packages []Package) string {
	var text strings.Builder
	for _, p := range packages {
		text.WriteString(p.line())
	}
	return text.String()
}

func (r *Recipe) embedded() contents {
	r.once.Do(func() {
		var parent contents
		if r.parent != nil {
			parent = r.parent.embedded()
		}
		var err error
		r.contents, err = r.read(assets.Recipes(), parent)
		if err != nil {
			panic(err) // the files are inside this program, and its tests read them
		}
	})
	return r.contents
}

// read returns the contents that the recipe has among the given files.
func (r *Recipe) read(files fs.FS, parent contents) (contents, error) {
	var own []Package
	if r.scripts != nil {
		var err error
		own, err = readPackages(files, r.Folder, r.scripts)
		if err != nil {
			return contents{}, err
		}
	}
	id, err := hashFiles(files, parent.id+plan(own), r.inputs)
	return contents{id: id, packages: slices.Concat(parent.packages, own)}, err
}

// hashFiles hashes a prefix, and the code of the files and folders that the patterns match.
func hashFiles(files fs.FS, prefix string, patterns []string) (string, error) {
	sum := sha256.New()
	_, _ = io.WriteString(sum, prefix)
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

	for _, pattern := range patterns {
		matches, err := fs.Glob(files, pattern)
		if err != nil {
			return "", err
		}
		if len(matches) == 0 {
			return "", fmt.Errorf("the recipes have no %s", pattern)
		}
		for _, match := range matches {
			if err := fs.WalkDir(files, match, addFile); err != nil {
				return "", err
			}
		}
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil)), nil
}

// Unpack replaces a folder with a copy of every recipe, since they share files.
func Unpack(folder string) error {
	if err := os.RemoveAll(folder); err != nil {
		return err
	}
	return os.CopyFS(folder, assets.Recipes())
}
