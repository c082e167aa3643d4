package docker

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/docker/docker/api/types/image"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

func TestOnlyARequirementIsAPackage(t *testing.T) {
	check(t, checkPackages([]string{"polars", "duckdb>=1.1,<2", "dask[array]==2025.*"}))
	for _, bad := range []string{"", "--pre", "./local", "a b", "a;b", "a @ file:///b", "a\n"} {
		err := new(Daemon).BuildImage(t.Context(), Build{Packages: []string{bad}})
		if !errors.Is(err, ErrBadPackage) {
			t.Errorf("%q: got %v", bad, err)
		}
	}
}

func TestANewerRequirementReplacesAnOlder(t *testing.T) {
	got := mergePackages([]string{"Polars==1", "duckdb", "--pre"}, []string{"polars==2", "lxml", "lxml"})
	if want := []string{"duckdb", "lxml", "polars==2"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// replaceRecipe has a build make an empty image, where the real recipe takes minutes.
// It returns a function that gives the packages that each build so far was asked for.
func replaceRecipe(t *testing.T) (builds func() []string) {
	t.Helper()
	bin := t.TempDir()
	const script = `#!/bin/sh -e
		test -f "$1"
		tar --create --file "$2/root.tar" --files-from /dev/null
		shift 2
		echo "[$*]" | tr ' ' , >>"$0.builds"`
	check(t, os.WriteFile(filepath.Join(bin, "bash"), []byte(script), 0o755))
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	return func() []string {
		lines, _ := os.ReadFile(filepath.Join(bin, "bash.builds"))
		return strings.Fields(string(lines))
	}
}

func TestTheImageIsBuiltOnlyWhenItIsNotAsItShouldBe(t *testing.T) {
	daemon, err := Connect(t.Context(), testenv.Docker(t))
	check(t, err)
	defer daemon.Close()
	builds := replaceRecipe(t)
	name := fmt.Sprint("mayfly-test-", os.Getpid())
	if _, err := daemon.ImageID(t.Context(), name); err == nil || !strings.Contains(err.Error(), "mayfly image build") {
		t.Errorf("with no image: %v", err)
	}

	var made []string
	defer func() {
		for _, id := range made {
			_, _ = daemon.ImageRemove(t.Context(), id, image.RemoveOptions{Force: true})
		}
	}()
	remember := func() {
		id, err := daemon.ImageID(t.Context(), name)
		check(t, err)
		made = append(made, id)
	}

	// An earlier release's image is usable, and its packages are kept.
	empty := filepath.Join(t.TempDir(), "root.tar")
	writeFile(t, empty, make([]byte, 1024))
	check(t, daemon.importImage(t.Context(), empty, name, "LABEL mayfly.recipe=earlier mayfly.packages=lxml"))
	remember()
	if !daemon.ImageOutdated(t.Context(), name) {
		t.Error("an earlier release's image is taken for the current one")
	}

	for _, build := range []Build{
		{},
		{},
		{Packages: []string{"polars"}},
		{Packages: []string{"lxml"}},
		{Afresh: true},
	} {
		build.Name = name
		build.Progress = func(string) {}
		check(t, daemon.BuildImage(t.Context(), build))
		remember()
	}
	if want := []string{"[lxml]", "[lxml,polars]", "[]"}; !slices.Equal(builds(), want) {
		t.Errorf("built with %q, want %q", builds(), want)
	}
	if daemon.ImageOutdated(t.Context(), name) {
		t.Error("a new image is taken for an outdated one")
	}
}
