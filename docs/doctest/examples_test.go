package doctest

import (
	"cmp"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

func TestMain(m *testing.M) {
	// The developer's own settings must not point an example at a real server, Docker or model.
	for _, variable := range os.Environ() {
		for _, prefix := range []string{"MAYFLY", "OTEL_", "ANTHROPIC_", "DOCKER_"} {
			if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, prefix) {
				os.Unsetenv(name)
			}
		}
	}
	m.Run()
}

func TestExamples(t *testing.T) { runExamples(t, "") }

// neededRuntime returns the optional runtime that is among a script's needs, if there is one.
func neededRuntime(needs []string) string {
	for _, runtime := range []string{"science", "data"} {
		if slices.Contains(needs, runtime) {
			return runtime
		}
	}
	return ""
}

// runExamples runs the scripts that need an optional runtime, or with "" all the others.
func runExamples(t *testing.T, runtime string) {
	testenv.Runtime()
	binaries := buildCommand(t)
	for _, p := range manual(t) {
		scripts, err := p.scripts()
		if err != nil {
			t.Error(err)
		}
		for list, s := range scripts {
			needs := strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
			if neededRuntime(needs) != runtime {
				continue
			}
			t.Run(path.Base(p.name)+"/"+cmp.Or(list, "plain"), func(t *testing.T) {
				t.Parallel()
				term := newTerminal(t, binaries)
				for _, need := range needs {
					term.provide(need)
				}
				term.runScript(s)
			})
		}
	}
}

// goFlags has the flags of "make build", so that the packages which that has compiled are not compiled again.
func goFlags() string { return os.Getenv("GOFLAGS") + " -gcflags=all=-dwarf=false -ldflags=-w" }

// buildCommand returns a folder that holds mayfly, built from this tree.
func buildCommand(t *testing.T) string {
	dir := t.TempDir()
	build := exec.CommandContext(t.Context(), "go", "build", "-o", dir, module+"/cmd/mayfly")
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOFLAGS="+goFlags())
	if said, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	return dir
}

func (term *terminal) runScript(s *script) {
	for _, step := range s.steps {
		for _, program := range []string{"curl", "jq"} {
			if slices.Contains(strings.Fields(step.command), program) {
				_, err := exec.LookPath(program)
				skipIfMissing(term.t, program, err)
			}
		}
	}
	if len(s.code.fragments)+len(s.code.declarations) > 0 {
		source, err := s.code.source()
		term.check(err)
		term.write("fragments.go", source)
		term.follow(step{place: "the fragments of Go", command: "go build fragments.go"})
	}
	for _, step := range s.steps {
		term.follow(step)
	}
}

// provide gives the terminal something that a block's "needs" attribute names.
func (term *terminal) provide(need string) {
	switch need {
	case "data", "science":
		// "make test-data" or "make test-science" has built the runtime.
	case "docker":
		term.export("DOCKER_HOST", testenv.Docker(term.t))
	case "nats":
		url := testenv.StartNATS(term.t, 1).URL()
		term.ports["4222"] = url[strings.LastIndex(url, ":")+1:]
	case "python":
		term.providePython()
	default:
		term.t.Fatalf("a block needs %q, which is none of data, science, docker, nats and python", need)
	}
}

// providePython makes "python" a native Python that has our client, and the packages that examples import.
func (term *terminal) providePython() {
	dir := os.Getenv("TESTED_PYTHON")
	packages := filepath.Join(dir, "docs")
	_, err := os.Stat(filepath.Join(packages, "done"))
	skipIfMissing(term.t, `Python from "make test-docs"`, err)

	programs := term.t.TempDir()
	wrapper := "#!/bin/sh\nexec " + quote(filepath.Join(dir, "bin", "python3.13")) + ` -B "$@"` + "\n"
	term.check(os.WriteFile(filepath.Join(programs, "python"), []byte(wrapper), 0o755))
	term.save("PATH=" + quote(programs) + `:"$PATH"`)
	term.save(`export PYTHONPATH="$CLONE"/clients/python:` + quote(packages))
}

// skipIfMissing skips the test if there is an error, or in CI fails it.
func skipIfMissing(t *testing.T, what string, err error) {
	t.Helper()
	if err == nil {
		return
	}
	if os.Getenv("CI") != "" {
		t.Fatalf("there is no %s: %v", what, err)
	}
	t.Skipf("SKIPPED: there is no %s: %v", what, err)
}
