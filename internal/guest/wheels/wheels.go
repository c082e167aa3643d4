// Package wheels adds the operator's own pure-Python packages to any engine. A guest
// asks for a wheel when it first imports from it, so an unused one costs nothing.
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
	"github.com/mayfly-sandbox/mayfly/internal/guest/frame"
)

// A Set is the wheels that provide each top-level module.
type Set map[string][][]byte

var moduleName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// Load reads wheels, and the wheels in folders.
func Load(paths []string) (Set, error) {
	set := Set{}
	for _, given := range paths {
		names := []string{given}
		if entries, err := os.ReadDir(given); err == nil {
			names = nil
			for _, entry := range entries {
				if filepath.Ext(entry.Name()) == ".whl" {
					names = append(names, filepath.Join(given, entry.Name()))
				}
			}
		}
		for _, name := range names {
			if err := set.add(name); err != nil {
				return nil, fmt.Errorf("runtime.wheels: %s: %w", name, err)
			}
		}
	}
	return set, nil
}

func (s Set) add(name string) error {
	content, err := os.ReadFile(name)
	if err != nil {
		return errors.Unwrap(err)
	}
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return fmt.Errorf("it is not a wheel: %w", err)
	}
	modules := map[string]bool{}
	for _, file := range archive.File {
		switch top, _, _ := strings.Cut(strings.TrimSuffix(file.Name, ".py"), "/"); path.Ext(file.Name) {
		case ".so", ".pyd", ".dylib":
			return errors.New(`it has native code: add it to the container with "mayfly image build --package"`)
		case ".py":
			modules[top] = true
		}
	}
	if maps.DeleteFunc(modules, func(module string, _ bool) bool { return !moduleName.MatchString(module) }); len(modules) == 0 {
		return errors.New("there is no Python module in it")
	}
	for module := range modules {
		s[module] = append(s[module], content)
	}
	return nil
}

// AddTo returns the engine with the wheels. What it has already takes precedence.
func (s Set) AddTo(engine engines.Engine) engines.Engine {
	if len(s) == 0 {
		return engine
	}
	return &withWheels{engine, s, slices.Sorted(maps.Keys(s))}
}

type withWheels struct {
	engines.Engine
	set     Set
	modules []string
}

func (e *withWheels) Info() engines.Info {
	info := e.Engine.Info()
	for _, list := range []*[]string{&info.Modules, &info.Packages} {
		*list = slices.Compact(slices.Sorted(slices.Values(slices.Concat(*list, e.modules))))
	}
	return info
}

func (e *withWheels) Run(ctx context.Context, job engines.Job) (engines.Outcome, error) {
	options, ask := map[string]string{"wheels": strings.Join(e.modules, " ")}, job.Ask
	maps.Copy(options, job.Options)
	job.Options = options
	job.Ask = func(ctx context.Context, name string, request []byte) ([]byte, error) {
		if name == "wheel" || ask == nil {
			return frame.Pack(e.set[string(request)]...), nil
		}
		return ask(ctx, name, request)
	}
	return e.Engine.Run(ctx, job)
}
