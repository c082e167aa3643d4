// Package wheels adds the operator's own pure-Python packages to any engine. A guest asks the host for a wheel when
// it first imports from it, so an unused one costs nothing.
package wheels

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mayfly-sandbox/mayfly/engines"
)

// A Set is the wheels that provide each top-level module.
type Set map[string][][]byte

var moduleName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// Load reads wheels, and the wheels in folders.
func Load(paths []string) (Set, error) {
	set := Set{}
	for _, given := range paths {
		for _, name := range wheelsAt(given) {
			if err := set.add(name); err != nil {
				return nil, fmt.Errorf("runtime.wheels: %s: %w", name, err)
			}
		}
	}
	return set, nil
}

// wheelsAt returns the wheels in a folder. It takes any other path for a wheel itself.
func wheelsAt(given string) []string {
	entries, err := os.ReadDir(given)
	if err != nil {
		return []string{given}
	}
	var names []string
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".whl" {
			names = append(names, filepath.Join(given, entry.Name()))
		}
	}
	return names
}

func (s Set) add(name string) error {
	content, err := os.ReadFile(name)
	if err != nil {
		return errors.Unwrap(err) // the caller names the file
	}
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return fmt.Errorf("it is not a wheel: %w", err)
	}

	modules := map[string]bool{}
	for _, file := range archive.File {
		switch path.Ext(file.Name) {
		case ".so", ".pyd", ".dylib":
			return errors.New(`it has native code: add it to the container with "mayfly image build --package"`)
		case ".py":
			top, _, _ := strings.Cut(strings.TrimSuffix(file.Name, ".py"), "/")
			if moduleName.MatchString(top) {
				modules[top] = true
			}
		}
	}
	if len(modules) == 0 {
		return errors.New("there is no Python module in it")
	}
	for module := range modules {
		s[module] = append(s[module], content)
	}
	return nil
}

// AddTo returns an engine that offers the set's modules too, and tells its guests to ask the host for them. A module
// that the engine has already takes precedence.
func (s Set) AddTo(engine engines.Engine) engines.Engine {
	if len(s) == 0 {
		return engine
	}
	return &withWheels{Engine: engine, modules: slices.Sorted(maps.Keys(s))}
}

type withWheels struct {
	engines.Engine
	modules []string
}

func (e *withWheels) Info() engines.Info {
	info := e.Engine.Info()
	info.Modules = e.addModules(info.Modules)
	info.Packages = e.addModules(info.Packages)
	return info
}

func (e *withWheels) addModules(names []string) []string {
	all := slices.Concat(names, e.modules)
	slices.Sort(all)
	return slices.Compact(all)
}

func (e *withWheels) Run(ctx context.Context, job engines.Job) (engines.Outcome, error) {
	options := map[string]string{"wheels": strings.Join(e.modules, " ")}
	maps.Copy(options, job.Options)
	job.Options = options
	return e.Engine.Run(ctx, job)
}
