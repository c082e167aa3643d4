//go:build soak

package soak

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image/png"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/cases"
)

// caseKeys are what the comments of a case in testdata may say.
var caseKeys = strings.Fields("weight kind engine memory time stdin input status stdout stderr value error file")

// programTasks returns a task for each case in testdata.
func programTasks(t *testing.T) []task {
	var tasks []task
	for _, c := range cases.Read(t, os.DirFS("testdata"), "*.py", caseKeys) {
		p := program{Case: c, hostile: strings.HasPrefix(c.Name, "hostile/")}
		weight, err := strconv.Atoi(p.note("weight"))
		if err != nil {
			t.Fatalf("%s: %v", c.Name, err)
		}
		tasks = append(tasks, task{name: c.Name, kind: p.kind(), weight: weight, hostile: p.hostile, do: p.run})
	}
	return tasks
}

// A program is a case, and the token of one run of it.
type program struct {
	cases.Case
	hostile bool
	token   string
}

func (p program) kind() kind {
	if p.note("engine") != "" {
		return containerRuns
	}
	return cmp.Or(kind(p.note("kind")), wasmRuns)
}

func (p program) withToken(text string) string {
	return strings.ReplaceAll(text, "TOKEN", p.token)
}

// note returns what the case's comments say for the key, or "".
func (p program) note(key string) string {
	text, _ := p.Get(key)
	return p.withToken(text)
}

// run has a copy of the program, so that runs at the same time each have their own token.
func (p program) run(ctx context.Context, l *load) error {
	p.token = newToken()
	result, err := l.run(ctx, p.request(), p.token)
	if isLoss(err) && !p.hostile && !strings.HasPrefix(p.note("stdout"), result.Stdout) {
		return wrong("before it was cut short it printed %.200q", result.Stdout)
	}
	if err != nil {
		return err
	}
	if err := p.checkEnding(result); err != nil {
		return err
	}
	if p.hostile {
		return checkOutputLimit(result)
	}
	if p.kind() != containerRuns && result.Engine != mayfly.EngineWasm {
		return wrong("it ran on %s: %s", result.Engine, result.Route.Reason)
	}
	if p.kind() == charts {
		return errors.Join(p.checkOutput(result), checkChart(result, p.token))
	}
	return p.checkOutput(result)
}

// checkChart wants one picture, in the middle of which is the colour that the token begins with.
func checkChart(result mayfly.Result, token string) error {
	if len(result.Displays) != 1 {
		return wrong("it has %d displays", len(result.Displays))
	}
	picture, err := png.Decode(bytes.NewReader(result.Displays[0].Data))
	if err != nil {
		return wrong("its chart is no picture: %v", err)
	}
	middle := picture.Bounds().Size().Div(2)
	r, g, b, _ := picture.At(middle.X, middle.Y).RGBA()
	if colour := fmt.Sprintf("%02x%02x%02x", r>>8, g>>8, b>>8); !strings.HasPrefix(token, "tok_"+colour) {
		return wrong("the chart of %s has the colour %s", token, colour)
	}
	return nil
}

func (p program) request() mayfly.Request {
	// A limit that is absent is zero, which means the server's.
	mebibytes, _ := strconv.Atoi(p.note("memory"))
	timeout, _ := time.ParseDuration(p.note("time"))
	request := mayfly.Request{
		Code:    p.withToken(p.Code),
		Stdin:   p.note("stdin"),
		Engine:  p.note("engine"),
		User:    someUser(),
		Timeout: timeout,
		Memory:  int64(mebibytes) << 20,
	}
	for name, content := range p.Files() {
		request.Files = append(request.Files, mayfly.File{Name: name, Data: []byte(p.withToken(content))})
	}
	return request
}

func (p program) checkEnding(result mayfly.Result) error {
	failure := ""
	if result.Error != nil {
		failure = result.Error.Type + ": " + result.Error.Message
	}
	statuses := cmp.Or(p.note("status"), "success")
	rightStatus := slices.Contains(strings.Fields(statuses), string(result.Status))
	if !rightStatus || !strings.Contains(failure, p.note("error")) {
		return wrong("it ended as %s (%.300s), not as %s (%s)", result.Status, failure, statuses, p.note("error"))
	}
	return nil
}

func valueText(result mayfly.Result) string {
	if result.Value == nil {
		return ""
	}
	return result.Value.Text
}

func checkOutputLimit(result mayfly.Result) error {
	if max(len(result.Stdout), len(result.Stderr), len(valueText(result))) > outputLimit {
		return wrong("it got past the limit on output")
	}
	return nil
}

func (p program) checkOutput(result mayfly.Result) error {
	files := ""
	for _, file := range result.Files {
		files += fmt.Sprintf("%s = %s", file.Name, file.Data)
	}
	outputs := map[string]string{
		"stdout": result.Stdout,
		"stderr": result.Stderr,
		"value":  valueText(result),
		"file":   files,
	}

	var errs []error
	for key, got := range outputs {
		if want := p.note(key); got != want {
			errs = append(errs, wrong("its %s is %.200q, not %q", key, got, want))
		}
	}
	return errors.Join(errs...)
}
