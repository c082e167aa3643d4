package targets

import (
	"slices"
	"strings"

	"github.com/mayfly-sandbox/mayfly/policy"
)

// A Preload is another engine for the same target, whose sandboxes start with some libraries imported. That saves
// time for code that uses them, and would cost other code memory. Any code gives the same result on either engine,
// so the router knows nothing of it.
type Preload struct {
	// Modules and Attributes are the signs that code will use the libraries: importing one of these top-level
	// modules, or naming one of these attributes of any object.
	Modules, Attributes []string

	Source Source
}

// SourceFor returns the source of the first preload that suits the code, or else the target's own.
func (t Target) SourceFor(facts policy.Facts) Source {
	for _, preload := range t.Preloads {
		if usesAny(facts.Imports, preload.Modules) || usesAny(facts.Attributes, preload.Attributes) {
			return preload.Source
		}
	}
	return t.Source
}

func usesAny(uses []policy.Use, names []string) bool {
	return slices.ContainsFunc(uses, func(use policy.Use) bool {
		first, _, _ := strings.Cut(use.Name, ".")
		return slices.Contains(names, first)
	})
}
