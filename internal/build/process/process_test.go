package process_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/mayfly-sandbox/mayfly/internal/build/process"
)

func TestRunReportsEachLine(t *testing.T) {
	var lines []string
	record := func(line string) { lines = append(lines, line) }
	err := process.Run(t.Context(), record, "sh", "-c", "echo one; echo ignored >&2; echo two")
	if err != nil || !slices.Equal(lines, []string{"one", "two"}) {
		t.Errorf("got %q, %v", lines, err)
	}
}

func TestRunGivesTheCauseOfAFailure(t *testing.T) {
	for script, want := range map[string]string{
		"echo 'no space' >&2; exit 1": "no space",
		"exit 3":                      "sh: exit status 3",
		"printf '%9000s' '' | tr ' ' x >&2; echo y >&2; exit 1":      strings.Repeat("x", 4095) + "y",
		"printf '%900000s' ''; echo 'after a long line' >&2; exit 1": "after a long line",
	} {
		err := process.Run(t.Context(), func(string) {}, "sh", "-c", script)
		if err == nil || err.Error() != want {
			t.Errorf("%s: got %.100v", script, err)
		}
	}
}

func TestCancellingKillsTheProgramsChildren(t *testing.T) {
	// Reading a named pipe ends when its last writer is gone.
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	written := make(chan []byte)
	go func() {
		content, _ := os.ReadFile(pipe)
		written <- content
	}()

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	const script = `(echo started; sleep 60; echo survived >&3) 3>"$0" & wait`
	if err := process.Run(ctx, func(string) { cancel() }, "sh", "-c", script, pipe); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if content := <-written; len(content) > 0 {
		t.Errorf("the child wrote %q", content)
	}
}

func TestExists(t *testing.T) {
	if !process.Exists("sh") || process.Exists("no-such-program") {
		t.Error("only sh is on the PATH")
	}
}
