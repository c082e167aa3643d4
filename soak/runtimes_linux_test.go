//go:build soak

package soak

import (
	"os"
	"path/filepath"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

const (
	baseRuntime    = "base"
	dataRuntime    = "data"
	scienceRuntime = "science"
)

// addBuiltRuntimes gives the deployment the data and science runtimes, if this machine has built them. It links to
// them and to their caches, since compiling them again would take minutes.
func (d *deployment) addBuiltRuntimes() {
	d.t.Helper()
	machine := testenv.Runtime()
	for _, kind := range []*cpython.Kind{cpython.Data, cpython.Science} {
		name := kind.Name()
		if !kind.Present(machine) || kind.Outdated(machine) {
			d.t.Logf(`*** SKIPPED: all that needs the %[1]s runtime, which "make %[1]s" builds ***`, name)
			return
		}
		cache := name + "-cache"
		d.must(os.MkdirAll(filepath.Join(machine, cache), 0o755))
		for _, entry := range []string{filepath.Base(kind.Path(machine)), cache} {
			d.must(os.Symlink(filepath.Join(machine, entry), filepath.Join(d.runtimeDir, entry)))
		}
		// This fills the cache if it is not full, which no client should have to wait for.
		if output, err := d.command("setup", "--"+name).CombinedOutput(); err != nil {
			d.t.Fatalf("%s%v", output, err)
		}
		d.runtimes = append(d.runtimes, name)
	}
}
