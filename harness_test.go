package mayfly_test

import (
	"context"
	"flag"
	"log"
	"os"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

const secret = `hunter2"ü-hunter2`

// shared is a sandbox with testConfig's settings, for the tests that need no others.
var shared *mayfly.Sandbox

// runtimeDir lacks the science runtime, since many tests use scipy as their example of what needs a container.
var runtimeDir string

var isolation = flag.String("isolation", "auto", "wasm.isolation for every test that sets none")

func testConfig() mayfly.Config {
	config := mayfly.DefaultConfig()
	config.Runtime.Dir = runtimeDir
	config.GVisor.Host = testenv.NoDocker
	config.GVisor.Pool = 0
	config.Wasm.Isolation = *isolation
	config.Policy.Secrets = []string{secret, "31415926"}
	config.Limits.Output = 1000
	config.Limits.Value = 1000
	config.Limits.Stdin = 1000
	return config
}

func TestMain(m *testing.M) {
	flag.Parse()
	var err error
	runtimeDir, err = os.MkdirTemp("", "mayfly-runtimes-")
	if err == nil {
		err = testenv.WithoutScience(runtimeDir)
	}
	if err != nil {
		log.Fatal(err)
	}

	shared, err = mayfly.New(context.Background(), testConfig())
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(runtimeDir)
	defer shared.Close()
	m.Run()
}

// start returns a sandbox of the test's own.
func start(t *testing.T, adjust func(*mayfly.Config)) *mayfly.Sandbox {
	t.Helper()
	config := testConfig()
	adjust(&config)
	return startWith(t, config, mayfly.Options{})
}

func startWith(t *testing.T, config mayfly.Config, options mayfly.Options) *mayfly.Sandbox {
	t.Helper()
	sandbox, err := mayfly.NewWithOptions(t.Context(), config, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = sandbox.Close() })
	return sandbox
}

// run runs a request that must end with the given status.
func run(t *testing.T, sandbox *mayfly.Sandbox, request mayfly.Request, want mayfly.Status) *mayfly.Result {
	t.Helper()
	result, err := sandbox.Run(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	if result.Status != want || (result.Error == nil) != (want == mayfly.StatusSuccess) {
		t.Fatalf("the status is %s, want %s: %+v", result.Status, want, result.Error)
	}
	return result
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in %q", part, text)
		}
	}
}
