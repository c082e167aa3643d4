package docker

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// ErrBadPackage is the cause of an error that a package's name is to blame for.
var ErrBadPackage = errors.New(`a package is a name with an optional version, such as "polars" or "polars==1.30.0"`)

var (
	// requirement matches a name with optional extras and versions, and no option, path or URL.
	requirement = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*(\[[\w,.-]+\])?([<>=!~]=?[\w.*+!]+,?)*$`)
	projectName = regexp.MustCompile(`^[\w.-]+`)
)

func checkPackages(packages []string) error {
	for _, name := range packages {
		if !requirement.MatchString(name) {
			return fmt.Errorf("%q: %w", name, ErrBadPackage)
		}
	}
	return nil
}

// mergePackages returns both lists as one, sorted. A newer requirement replaces an older one
// for the same project. The older come from an image's label, so they are checked again.
func mergePackages(older, newer []string) []string {
	all := slices.Clone(newer)
	for _, old := range older {
		sameProject := func(other string) bool {
			return strings.EqualFold(projectName.FindString(other), projectName.FindString(old))
		}
		if requirement.MatchString(old) && !slices.ContainsFunc(newer, sameProject) {
			all = append(all, old)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}
