//go:build soak

package soak

import (
	"context"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

var (
	// binary is the command, built without the race detector as a release is.
	binary string
	// runtimeTemplate is a folder that the binary has set up. Each test gets a copy.
	runtimeTemplate string
)

func TestMain(m *testing.M) {
	archive := cpython.Base.Path(testenv.Runtime())
	dir, err := os.MkdirTemp("", "mayfly-soak-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "mayfly")
	runtimeTemplate = filepath.Join(dir, "runtime")

	prepare("go", "build", "-o", binary, "../cmd/mayfly")
	prepare("install", "-D", "-t", runtimeTemplate, archive)
	prepare(binary, "setup")
	m.Run()
}

// prepare panics if the program fails, so that TestMain still removes its folder.
func prepare(program string, args ...string) {
	command := exec.CommandContext(context.Background(), program, args...)
	command.Env = append(os.Environ(), "CGO_ENABLED=0", "MAYFLY_RUNTIME_DIR="+runtimeTemplate)
	if output, err := command.CombinedOutput(); err != nil {
		log.Panicf("%s%v", output, err)
	}
}

// size picks a number for the short form of the soak, or the full one.
func size(short, full int) int {
	if testing.Short() {
		return short
	}
	return full
}

// optionalDocker returns the project's own Docker if that is up, and otherwise none. Only CI insists on it.
func optionalDocker(t *testing.T) string {
	host, _ := testenv.Script("host")
	_, err := os.Stat(strings.TrimPrefix(host, "unix://"))
	usable := err == nil && os.Geteuid() == 0
	if !usable && os.Getenv("CI") == "" {
		t.Log(`SKIPPED: containers, which need root and the Docker from "make gvisor-up"`)
		return testenv.NoDocker
	}
	return testenv.Docker(t)
}
