//go:build soak

package soak

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/cases"
)

// programs returns a task for each case in testdata.
func programs(t *testing.T) (tasks []task) {
	keys := strings.Fields("weight engine memory time stdin input status stdout stderr value error file")
	for _, c := range cases.Read(t, os.DirFS("testdata"), "*.py", keys) {
		p := program{Case: c, hostile: strings.HasPrefix(c.Name, "hostile/")}
		weight, err := strconv.Atoi(p.note("weight"))
		if err != nil {
			t.Fatalf("%s: %v", c.Name, err)
		}
		kind := inWasm
		if p.note("engine") != "" {
			kind = inContainer
		}
		tasks = append(tasks, task{name: c.Name, kind: kind, weight: weight, hostile: p.hostile, do: p.run})
	}
	return tasks
}

// A program is a case, and the token of one run of it.
type program struct {
	cases.Case
	hostile bool
	token   string
}

func (p program) fill(text string) string { return strings.ReplaceAll(text, "TOKEN", p.token) }

func (p program) note(key string) string {
	text, _ := p.Get(key)
	return p.fill(text)
}

func (p program) run(ctx context.Context, l *load) error {
	p.token = newToken()
	request := mayfly.Request{Code: p.fill(p.Code), Stdin: p.note("stdin"), Engine: p.note("engine"), User: someUser()}
	mebibytes, _ := strconv.Atoi(p.note("memory")) // these two may be absent
	request.Timeout, _ = time.ParseDuration(p.note("time"))
	request.Memory = int64(mebibytes) << 20
	for name, content := range p.Files() {
		request.Files = append(request.Files, mayfly.File{Name: name, Data: []byte(p.fill(content))})
	}
	result, err := l.run(ctx, request, p.token)
	if err != nil {
		return err
	}
	return p.check(result)
}

func (p program) check(r mayfly.Result) error {
	failure, value, files := "", cmp.Or(r.Value, &mayfly.Value{}).Text, ""
	if r.Error != nil {
		failure = r.Error.Type + ": " + r.Error.Message
	}
	if want := cmp.Or(p.note("status"), "success"); !slices.Contains(strings.Fields(want), string(r.Status)) || !strings.Contains(failure, p.note("error")) {
		return wrong("it ended as %s (%.300s), not as %s (%s)", r.Status, failure, want, p.note("error"))
	} else if p.hostile && max(len(r.Stdout), len(r.Stderr), len(value)) > outputLimit {
		return wrong("it got past the limit on output")
	} else if p.hostile {
		return nil
	}
	for _, file := range r.Files {
		files += fmt.Sprintf("%s = %s", file.Name, file.Data)
	}
	var errs []error
	for key, got := range map[string]string{"stdout": r.Stdout, "stderr": r.Stderr, "value": value, "file": files} {
		if got != p.note(key) {
			errs = append(errs, wrong("its %s is %.200q, not %q", key, got, p.note(key)))
		}
	}
	return errors.Join(errs...)
}
