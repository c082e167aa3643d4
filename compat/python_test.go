//go:build compat

package compat

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var pythonDir = flag.String("python", "", "the folder that scripts/python.sh made, with httpx in compat/")

func TestGuestModule(t *testing.T) {
	m := newInstall(t)
	code := readFile(t, "testdata/signatures.py") + "\nimport mayfly\ndescribe_module(mayfly)"

	found := facts{}
	found.addLines(m.with("MAYFLY_POLICY_SCREEN=false").run("run", "-c", code))
	found.check(t, "guest.txt")
}

func TestPythonClientSignatures(t *testing.T) {
	client := "../clients/python"
	if *record {
		client = releasedClient(t)
	}
	code := readFile(t, "testdata/signatures.py") + "\nimport mayfly_client\ndescribe_module(mayfly_client)"

	found := facts{}
	found.addLines(runPython(t, client, "-c", code))
	found.check(t, "client.txt")
}

// A program that was written for the released client works with that client, and with this one.
func TestPythonClientProgram(t *testing.T) {
	m := newInstall(t)
	key := strings.TrimSpace(m.run("keys", "create", "app", "--end-users"))
	s := m.serve()

	runPython(t, releasedClient(t), "testdata/use_client.py", s.url, key)
	runPython(t, "../clients/python", "testdata/use_client.py", s.url, key)
}

// releasedClient returns a folder that holds the released mayfly_client.
func releasedClient(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	unpack(t, "client.zip", dir)
	return dir
}

// runPython runs native Python, which finds mayfly_client in the folder, and returns its output.
func runPython(t *testing.T, client string, args ...string) string {
	t.Helper()
	if *pythonDir == "" {
		t.Fatal(`-python is missing: use "make compat"`)
	}
	path := client + string(filepath.ListSeparator) + filepath.Join(*pythonDir, "compat")
	command := exec.CommandContext(t.Context(), filepath.Join(*pythonDir, "bin", "python3.13"), args...)
	command.Env = append(os.Environ(), "PYTHONPATH="+path, "PYTHONDONTWRITEBYTECODE=1")

	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("with the client in %s: %v\n%s", client, err, output)
	}
	return string(output)
}
