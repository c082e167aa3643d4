package mayfly_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// withOwnStaging returns settings for Docker, and a function that lists a staging folder for each of their containers.
func withOwnStaging(t *testing.T) (config mayfly.Config, containers func() []string) {
	t.Helper()
	config = testConfig()
	config.GVisor.Host = testenv.Docker(t)
	config.Runtime.Dir = t.TempDir()
	if err := testenv.OnlyBase(config.Runtime.Dir); err != nil {
		t.Fatal(err)
	}
	staging := filepath.Join(config.Runtime.Dir, "staging")
	_ = os.Remove(staging) // It is a link to the shared one, if that exists.
	return config, func() []string {
		folders, _ := filepath.Glob(filepath.Join(staging, "*"))
		return folders
	}
}

func TestTheFirstRequestsContainerStartsAheadAndGetsOnlyScreenedCode(t *testing.T) {
	config, containers := withOwnStaging(t)
	request := mayfly.Request{Code: "import socket; print('it ran')", Engine: mayfly.EngineGVisor}
	sandbox := startWith(t, config, mayfly.Options{FirstRequest: &request})
	if !testenv.Eventually(func() bool { return len(containers()) > 0 }) {
		t.Fatal("no container was started ahead")
	}

	if result := run(t, sandbox, request, mayfly.StatusDenied); result.Stdout != "" {
		t.Errorf("it printed %q", result.Stdout)
	}
	if err := sandbox.Close(); err != nil || len(containers()) > 0 {
		t.Errorf("left behind: %v, %v", containers(), err)
	}
}

func TestASandboxThatFailsToStartLeavesNoContainer(t *testing.T) {
	config, containers := withOwnStaging(t)
	request := mayfly.Request{Code: "1", Engine: mayfly.EngineGVisor}
	options := mayfly.Options{FirstRequest: &request}
	broken := config
	broken.Store.Dir = filepath.Join(os.DevNull, "store")
	if _, err := mayfly.NewWithOptions(t.Context(), broken, options); err == nil {
		t.Fatal("it started without its store")
	}

	// By the end of a whole run, a container that the failed sandbox had begun would be there.
	sandbox := startWith(t, config, options)
	run(t, sandbox, request, mayfly.StatusSuccess)
	if err := sandbox.Close(); err != nil || len(containers()) > 0 {
		t.Errorf("left behind: %v, %v", containers(), err)
	}
}
