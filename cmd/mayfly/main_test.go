package main

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"mayfly": main}) }

func TestScripts(t *testing.T) {
	dir := testenv.Runtime()
	// The scripts expect silence, and the first command to compile the runtime would tell of that.
	if err := mayfly.Setup(t.Context(), mayfly.DefaultConfig(), mayfly.SetupOptions{}); err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("MAYFLY_RUNTIME_DIR", dir)
			env.Setenv("XDG_STATE_HOME", env.WorkDir+"/state")
			env.Setenv("DOCKER_HOST", testenv.NoDocker)
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "unescape": unescape},
	})
}

// exits CODE PROGRAM ARGUMENT... is exec, for a program that must exit with the code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("want exit %s, got %v", args[0], err)
	}
}

// unescape FILE TEXT writes the bytes that the text stands for in a Go string.
func unescape(ts *testscript.TestScript, _ bool, args []string) {
	text, err := strconv.Unquote(`"` + args[1] + `"`)
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o600))
}
