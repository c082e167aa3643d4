package recipe

import (
	"bytes"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"time"
)

// Compiler is the package that every other one needs.
const Compiler = "compiler"

// A Package is a folder of assets/recipes/packages. Each is built and cached by itself.
type Package struct {
	Name string
	// ID identifies the package's own recipe, without those of the packages that it needs.
	ID    string
	Needs []string
	// Time is how long its build takes on two cores.
	Time time.Duration
}

// line returns the package as runtime/build.sh reads it.
func (p Package) line() string {
	return strings.Join(append([]string{p.Name, p.ID}, p.Needs...), " ") + "\n"
}

// readPackages reads the packages.txt in a recipe's folder. Each package's ID covers its own folder,
// and the shared scripts that the patterns match.
func readPackages(files fs.FS, folder string, shared []string) ([]Package, error) {
	list, err := fs.ReadFile(files, path.Join(folder, packageList))
	if err != nil {
		return nil, err
	}
	sharedID, err := hashFiles(files, "", shared)
	if err != nil {
		return nil, err
	}

	var packages []Package
	for line := range bytes.Lines(withoutCommentLines(list)) {
		p, err := parsePackage(string(line))
		if err != nil {
			return nil, fmt.Errorf("%s/%s: %q: %w", folder, packageList, line, err)
		}
		p.ID, err = hashFiles(files, sharedID, []string{path.Join("packages", p.Name)})
		if err != nil {
			return nil, err
		}
		packages = append(packages, p)
	}
	return packages, nil
}

func parsePackage(line string) (Package, error) {
	fields := strings.Fields(line)
	if len(fields) < 2 {
		return Package{}, strconv.ErrSyntax
	}
	seconds, err := strconv.Atoi(fields[1])
	if err != nil {
		return Package{}, err
	}
	p := Package{Name: fields[0], Time: time.Duration(seconds) * time.Second}
	if p.Name != Compiler {
		p.Needs = append([]string{Compiler}, fields[2:]...)
	}
	return p, nil
}
