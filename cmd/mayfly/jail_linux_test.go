package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/lacking"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

func TestAMissingMechanismIsNamed(t *testing.T) {
	// The program links to no runtime but the base, so that doctor is quick.
	runtimes := t.TempDir()
	if err := testenv.OnlyBase(runtimes); err != nil {
		t.Fatal(err)
	}
	without := func(hidden lacking.Mechanisms, isolation string, args ...string) (string, error) {
		line := lacking.Args(t, hidden, append([]string{"mayfly"}, args...)...)
		command := exec.CommandContext(t.Context(), line[0], line[1:]...)
		command.Env = append(os.Environ(), "MAYFLY_WASM_ISOLATION="+isolation, "MAYFLY_STORE_DIR="+t.TempDir(),
			"MAYFLY_RUNTIME_DIR="+runtimes, "DOCKER_HOST="+testenv.NoDocker)
		output, err := command.CombinedOutput()
		return string(output), err
	}

	for name, hidden := range map[string]lacking.Mechanisms{"Landlock": lacking.Landlock, "seccomp": lacking.Seccomp} {
		output, err := without(hidden, "process", "run", "-c", "6 * 7")
		if err == nil || !strings.Contains(output, "the kernel lacks "+name) {
			t.Errorf("with no %s, process gave %v: %s", name, err, output)
		}

		output, err = without(hidden, "auto", "doctor")
		for _, want := range []string{"WARN", `missing="` + name, "is not whole: " + name, "jail is not whole"} {
			if err != nil || !strings.Contains(output, want) {
				t.Errorf("with no %s, auto gave %v, and no %q in: %s", name, err, want, output)
			}
		}
	}
}
