// Package cpython finds, builds and installs the runtimes. A runtime is CPython for WASI with
// its standard library, in one archive, which assets/recipes/base/pack.py describes.
package cpython

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/build/recipe"
)

// ErrNotSetUp means that there is no usable runtime, and that setting up makes one.
var ErrNotSetUp = errors.New("the Python runtime is not set up")

// ErrNoData is ErrNotSetUp for the data runtime.
var ErrNoData = errors.New("the data runtime is not set up")

// ErrNoScience is ErrNotSetUp for the science runtime.
var ErrNoScience = errors.New("the science runtime is not set up")

// A Kind is one of the runtimes.
type Kind struct {
	recipe     *recipe.Recipe
	name       string // starts the name of its archive, and the archive's comment
	title      string // names it in messages
	embedded   []byte // its archive, in a release's binary
	errMissing error
	command    string // sets it up
	wheel      string // installs it
	parent     *Kind  // is set up before it

	// These are the times that its last two steps take on two cores.
	linkTime time.Duration
	loadTime time.Duration

	// earlierRecipes are the IDs of earlier releases whose archives this program can still
	// run, newest first. Such an archive is used until the current one is built.
	earlierRecipes []string
	// earlierModules are what those archives add to the base runtime.
	earlierModules []string
}

var (
	// Base is CPython and its standard library.
	Base = &Kind{
		recipe:         recipe.Base,
		name:           "runtime",
		title:          "the runtime",
		embedded:       embeddedBase,
		errMissing:     ErrNotSetUp,
		command:        "mayfly setup",
		wheel:          "mayfly-sandbox",
		linkTime:       15 * time.Second,
		loadTime:       5 * time.Second,
		earlierRecipes: []string{"50019e9d23b3b5a3"},
	}

	// Data is Base with the libraries for tables, charts and reports linked in.
	Data = &Kind{
		recipe:         recipe.Data,
		name:           "data",
		title:          "the data runtime",
		embedded:       embeddedData,
		errMissing:     ErrNoData,
		command:        "mayfly setup --data",
		wheel:          "mayfly-sandbox-data",
		parent:         Base,
		linkTime:       25 * time.Second,
		loadTime:       30 * time.Second,
		earlierModules: []string{"numpy", "pandas"},
		earlierRecipes: []string{"50019e9d23b3b5a3-75a6b7b1ea13e064"},
	}

	// Science is Data with the libraries for statistics and models linked in.
	Science = &Kind{
		recipe:     recipe.Science,
		name:       "science",
		title:      "the science runtime",
		embedded:   embeddedScience,
		errMissing: ErrNoScience,
		command:    "mayfly setup --science",
		wheel:      "mayfly-sandbox-science",
		parent:     Data,
		linkTime:   45 * time.Second,
		loadTime:   90 * time.Second,
	}
)

// Kinds returns every runtime. Each has all that those before it have.
func Kinds() []*Kind { return Science.WithParents() }

// Dir returns the folder for the runtimes: the configured one, or else the user's cache.
func Dir(configured string) (string, error) {
	if configured != "" {
		return filepath.Abs(configured)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no folder for the runtime (%w): set runtime.dir", err)
	}
	return filepath.Join(cache, "mayfly"), nil
}

// Recipe returns the ID of the recipe that this program builds the runtime from.
func (k *Kind) Recipe() string { return k.recipe.ID() }

// Name is what wasm.Options calls the runtime.
func (k *Kind) Name() string { return k.recipe.Folder }

// Title names the runtime in a message, as in "the data runtime".
func (k *Kind) Title() string { return k.title }

// Command returns the command that sets the runtime up.
func (k *Kind) Command() string { return k.command }

// WithParents returns the runtimes that are set up for this one, in order, with itself last.
func (k *Kind) WithParents() []*Kind {
	if k.parent == nil {
		return []*Kind{k}
	}
	return append(k.parent.WithParents(), k)
}

// Modules returns the top-level modules that the runtime adds to the base runtime's, once it is up to date.
func (k *Kind) Modules() []string { return k.recipe.Modules() }

// ModulesIn is Modules for the archive that Open would use, which may be an earlier release's.
func (k *Kind) ModulesIn(dir string) []string {
	if k.Outdated(dir) {
		return k.earlierModules
	}
	return k.Modules()
}

// Path returns the archive that Open tries. That is the one that was installed with this program, or else the
// current recipe's in dir, unless dir has only an earlier one's.
func (k *Kind) Path(dir string) string {
	if k.installed() {
		return k.pathOf(installedDir, k.Recipe())
	}
	for _, id := range k.usableRecipes() {
		if path := k.pathOf(dir, id); exists(path) {
			return path
		}
	}
	return k.pathOf(dir, k.Recipe())
}

// Embedded reports whether the runtime is inside this program.
func (k *Kind) Embedded() bool { return len(k.embedded) > 0 }

// Present reports whether there is an archive for Open to try. It reads none of it.
func (k *Kind) Present(dir string) bool {
	if k.Embedded() {
		return true
	}
	return dir != "" && exists(k.Path(dir))
}

// Outdated reports whether Open would use an earlier release's archive. That works, but
// has the faults that the recipe has corrected since. Build makes the current one.
func (k *Kind) Outdated(dir string) bool {
	return !k.Embedded() && !k.installed() && k.Path(dir) != k.pathOf(dir, k.Recipe())
}

// usableRecipes returns the IDs of the recipes whose archives this program can run, best first.
func (k *Kind) usableRecipes() []string { return append([]string{k.Recipe()}, k.earlierRecipes...) }

func (k *Kind) pathOf(dir, recipeID string) string {
	return filepath.Join(dir, k.name+"-"+recipeID+".zip")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
