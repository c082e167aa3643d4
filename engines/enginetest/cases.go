package enginetest

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/cases"
)

// caseKeys are what the comments of a case may say. The first three are given to it, and the rest expected.
var caseKeys = []string{
	"input", "stdin", "time",
	"status", "exit", "stdout", "stderr", "value", "json", "error", "line", "traceback", "file", "display", "truncated",
}

func (s suite) runCase(t *testing.T, c cases.Case) {
	t.Parallel()
	r := s.run(t, jobOf(t, c))

	status, _ := c.Get("status")
	allowed := strings.Fields(cmp.Or(status, "success"))
	if !slices.Contains(allowed, string(r.Status)) {
		t.Fatalf("got %v; want %s", r, allowed)
	}
	if r.Status == engines.Failed && r.Exception == nil {
		t.Fatal("it failed with no exception")
	}

	value := cmp.Or(r.Value, &engines.Value{})
	c.Equal(t, "exit", strconv.Itoa(r.ExitCode))
	c.Equal(t, "stdout", r.stdout)
	c.Contains(t, "stderr", r.stderr)
	c.Equal(t, "value", r.value())
	c.Equal(t, "json", cmp.Or(string(value.JSON), "absent"))
	c.Equal(t, "truncated", strings.Join(r.Truncated, " "))
	checkException(t, c, cmp.Or(r.Exception, &engines.Exception{}))
	checkFiles(t, c, r.Outcome)
	checkDisplays(t, c, r.Displays)
}

func jobOf(t *testing.T, c cases.Case) engines.Job {
	job := engines.Job{Code: c.Code, Limits: Limits()}
	for name, content := range c.Files() {
		job.Inputs = append(job.Inputs, input(name, content))
	}
	if stdin, ok := c.Get("stdin"); ok {
		job.Stdin = strings.NewReader(stdin)
	}
	if text, ok := c.Get("time"); ok {
		limit, err := time.ParseDuration(text)
		if err != nil {
			t.Fatal(err)
		}
		job.Limits.Time = limit
	}
	return job
}

func checkException(t *testing.T, c cases.Case, e *engines.Exception) {
	c.Contains(t, "error", e.Type+": "+e.Message)
	c.Equal(t, "line", strconv.Itoa(e.Line))
	c.Equal(t, "traceback", e.Traceback)
	if strings.Contains(e.Traceback, "/opt/runner") {
		t.Errorf("the runner shows in\n%s", e.Traceback)
	}
}

func checkFiles(t *testing.T, c cases.Case, outcome engines.Outcome) {
	// A kill need not wait for the files, if it says that it did not.
	cutOff := outcome.Status == engines.Timeout && slices.Contains(outcome.Truncated, "files")
	if cutOff && len(outcome.Files) == 0 {
		return
	}
	var made []string
	for _, file := range outcome.Files {
		made = append(made, file.Name+" = "+strconv.Quote(string(file.Data)))
	}
	checkList(t, c, "file", made)
}

func checkDisplays(t *testing.T, c cases.Case, displays []engines.Display) {
	var shown []string
	for _, display := range displays {
		shown = append(shown, display.MIME+" "+string(display.Data))
	}
	checkList(t, c, "display", shown)
}

// checkList compares a list with all of the key's values, if it has any. "none" stands for the empty list.
func checkList(t *testing.T, c cases.Case, key string, got []string) {
	want := c.All(key)
	if want != nil && cmp.Or(strings.Join(got, "\n"), "none") != strings.Join(want, "\n") {
		t.Errorf("%ss are %.200q, want %q", key, got, want)
	}
}
