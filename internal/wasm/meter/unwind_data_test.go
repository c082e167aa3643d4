//go:build data

package meter

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	wasi "github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
	"github.com/tetratelabs/wazero/sys"

	"github.com/mayfly-sandbox/mayfly/internal/build/recipe"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

// builtPackage returns the folder in which "make data" left a package.
func builtPackage(t *testing.T, name string) string {
	dir, err := cpython.Dir("")
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range recipe.Data.Packages() {
		found, _ := filepath.Glob(filepath.Join(dir, "build", "packages", name+"-"+p.ID+"-*", "interface"))
		if p.Name == name && len(found) > 0 {
			return filepath.Dir(found[0])
		}
	}
	if os.Getenv("CI") != "" {
		t.Fatalf("the package %s has not been built", name)
	}
	t.Skipf(`EXCEPTIONS AND SETJMP ARE NOT TESTED: the package %s is missing, and "make data" builds it`, name)
	return ""
}

// A program is the C and C++ in testdata/unwind, built for the guest and for this machine.
type program struct {
	native  string
	runtime wazero.Runtime
	module  wazero.CompiledModule
	data    []Segment
}

func buildProgram(t *testing.T) *program {
	dir := t.TempDir()
	arguments := []string{"testdata/unwind/build.sh", builtPackage(t, "compiler"), builtPackage(t, "libcxx"), dir}
	if output, err := exec.CommandContext(t.Context(), "bash", arguments...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	original, err := os.ReadFile(filepath.Join(dir, "cases.wasm"))
	if err != nil {
		t.Fatal(err)
	}
	metered, data, err := rewriteFor("arm64", original)
	if err != nil {
		t.Fatal(err)
	}
	if left := unchecked(metered); len(left) > 0 {
		t.Errorf("these go unchecked: %v", left)
	}

	p := &program{native: filepath.Join(dir, "cases"), data: data, runtime: newRuntime(t, tickLimited)}
	wasi.MustInstantiate(t.Context(), p.runtime)
	p.module, err = p.runtime.CompileModule(t.Context(), metered)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

type ticksLeftKey struct{}

// tickLimited stands in for a deadline.
func tickLimited(ctx context.Context) {
	left := ctx.Value(ticksLeftKey{}).(*int)
	*left--
	if *left == 0 {
		panic(errTicked)
	}
}

// run returns what the guest prints.
func (p *program) run(t *testing.T, arguments ...string) (string, error) {
	var output strings.Builder
	config := wazero.NewModuleConfig().WithName("").WithStartFunctions().WithStdout(&output).
		WithSysWalltime().WithSysNanotime().WithSysNanosleep().WithArgs(append([]string{"cases"}, arguments...)...)
	instance, err := p.runtime.InstantiateModule(t.Context(), p.module, config)
	if err != nil {
		t.Fatal(err)
	}
	defer instance.Close(t.Context())
	for _, segment := range p.data {
		instance.Memory().Write(segment.Offset, segment.Data)
	}

	ticksLeft := 1000
	_, err = instance.ExportedFunction("_start").Call(context.WithValue(t.Context(), ticksLeftKey{}, &ticksLeft))
	if exit, ok := errors.AsType[*sys.ExitError](err); ok && exit.ExitCode() == 0 {
		err = nil
	}
	return output.String(), err
}

func (p *program) checkCase(t *testing.T, name string) {
	got, err := p.run(t, name)
	switch {
	case strings.HasPrefix(name, "escape_"):
		if got != "" || !trapsWith(err, "unreachable") {
			t.Errorf("want a trap and no output, got %v and %q", err, got)
		}
	case strings.HasPrefix(name, "endless_"):
		if !errors.Is(err, errTicked) {
			t.Errorf("want the deadline, got %v", err)
		}
	case name == "one_thread":
		if want := "1\nthread threw\na deadlock threw\n"; err != nil || got != want {
			t.Errorf("want %q, got %v and %q", want, err, got)
		}
	default:
		want, nativeErr := exec.CommandContext(t.Context(), p.native, name).Output()
		if nativeErr != nil || len(want) == 0 {
			t.Fatalf("natively: %v and %q", nativeErr, want)
		}
		if err != nil || got != string(want) {
			t.Errorf("natively it prints:\n%sbut here:\n%s%v", want, got, err)
		}
	}
}

func TestDataCompiledCodeUnwindsAsItDoesNatively(t *testing.T) {
	p := buildProgram(t)
	list, err := p.run(t)
	names := strings.Fields(list)
	if err != nil || len(names) < 30 {
		t.Fatalf("listing the cases: %v and %q", err, list)
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) { p.checkCase(t, name) })
	}
}
