// Package testenv gives tests the real things that they run against.
package testenv

import (
	"context"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gofrs/flock"

	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

// Runtime builds the runtime unless it is there, and returns its folder. It is for
// TestMain, and ends the process if it fails.
func Runtime() string {
	dir, err := cpython.Dir("")
	if err == nil {
		err = cpython.Base.Build(context.Background(), dir, func(step string) { log.Print(step) })
	}
	if err != nil {
		log.Fatal(err)
	}
	return dir
}

// WithoutScience fills an empty folder with links to all that [Runtime]'s has but the science runtime. It is for tests
// in which scipy must go to a container, whatever this machine has built.
func WithoutScience(folder string) error { return linkAllBut(folder, cpython.Science) }

// OnlyBase is [WithoutScience] without the data runtime too.
func OnlyBase(folder string) error { return linkAllBut(folder, cpython.Data, cpython.Science) }

func linkAllBut(folder string, kinds ...*cpython.Kind) error {
	dir := Runtime()
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		owns := func(kind *cpython.Kind) bool { return strings.HasPrefix(entry.Name(), kind.Name()) }
		if slices.ContainsFunc(kinds, owns) {
			continue
		}
		if err := os.Symlink(filepath.Join(dir, entry.Name()), filepath.Join(folder, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

// NoDocker is an address at which nothing answers. Tests use no Docker but the project's own.
const NoDocker = "unix:///nonexistent/docker.sock"

// Script runs scripts/gvisor.sh.
func Script(command string) (string, error) {
	_, here, _, _ := runtime.Caller(0)
	script := filepath.Join(here, "../../../../scripts/gvisor.sh")
	out, err := exec.CommandContext(context.Background(), script, command).CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

// Docker returns the address of the engine that "make gvisor-up" started. If there is
// none it skips the test, or in CI fails it.
func Docker(t testing.TB) string { return docker(t, (*flock.Flock).RLock) }

// DockerAlone is Docker for a test that disturbs the engine. Others wait for it.
func DockerAlone(t testing.TB) string { return docker(t, (*flock.Flock).Lock) }

func docker(t testing.TB, take func(*flock.Flock) error) string {
	t.Helper()
	host, err := lockDocker(t, take)
	if err != nil && os.Getenv("CI") != "" {
		t.Fatalf(`there is no Docker from "make gvisor-up": %v`, err)
	}
	if err != nil {
		t.Skipf(`SKIPPED: there is no Docker from "make gvisor-up": %v`, err)
	}
	return host
}

// lockDocker takes the tests' lock on the engine until the test ends, and checks that the engine is there.
func lockDocker(t testing.TB, take func(*flock.Flock) error) (host string, err error) {
	host, err = Script("host")
	if err != nil {
		return "", err
	}
	socket := strings.TrimPrefix(host, "unix://")
	lock := flock.New(socket + ".tests")
	t.Cleanup(func() { _ = lock.Close() })
	if err := take(lock); err != nil {
		return "", err
	}
	_, err = os.Stat(socket)
	return host, err
}
