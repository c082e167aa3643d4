package pipeline_test

import (
	"bytes"
	"context"
	"log/slog"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest/frame"
	"github.com/mayfly-sandbox/mayfly/internal/pipeline"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/scripted"
	"github.com/mayfly-sandbox/mayfly/policy"
)

func TestAGuestThatSkipsTheScreenGetsNothing(t *testing.T) {
	for want, script := range map[string]scripted.Script{
		"past the screen unread":       scripted.Succeed,
		"before its code was screened": asking("upload", "a,b"),
	} {
		f := newFixture(t)
		f.base.SkipScreen = true
		f.base.Script = script
		expectText(t, f.fail(pipeline.Request{}).Error(), want)
		if record := f.onlyRecord(); record.Verdict != "unread" || record.Status != "fault" {
			t.Errorf("%+v", record)
		}
	}
}

func TestAMalformedOutlineEndsTheRun(t *testing.T) {
	f := newFixture(t)
	f.base.SkipScreen = true
	f.base.Script = asking("screen", string(frame.Pack([]byte{0xff})))
	expectText(t, f.fail(pipeline.Request{}).Error(), "malformed")
}

func TestRefusalsHaveCodesAndTheRunGoesOn(t *testing.T) {
	for _, c := range []struct{ name, request, want string }{
		{name: "shell", want: "[unknown]"},
		{name: "restore", want: "[unknown]"}, // there is no notebook
		{name: "screen", want: "[refused]"},
		{name: "module", request: strings.Repeat("m", 257), want: "[too_big]"},
		{name: "column", request: "first", want: "[malformed]"},
	} {
		f := newFixture(t)
		f.base.Script = func(g *scripted.Guest) (engines.Outcome, error) {
			_, err := g.Ask(c.name, c.request)
			if err == nil || !strings.HasPrefix(err.Error(), c.want) {
				t.Errorf("%s: got %v, want %s", c.name, err, c.want)
			}
			return success, nil
		}
		f.run(pipeline.Request{}, engines.Success)
	}
}

func TestAForgedImportMeetsTheScreenAndThePins(t *testing.T) {
	f := newFixture(t)
	f.args.Rules.Screen = &policy.Screen{Deny: []string{"scipy"}}
	f.base.Script = asking("module", "scipy")
	f.run(pipeline.Request{}, pipeline.Denied)
	f.run(pipeline.Request{Engine: "wasm"}, engines.Success)
	f.expectRuns(2, 0, 0)
}

// A panickingSlot panics when it is acquired for the second time, which is in the handler of the screen.
type panickingSlot struct{ calls int }

func (s *panickingSlot) Release() {}

func (s *panickingSlot) Acquire(context.Context, string) error {
	s.calls++
	if s.calls == 2 {
		panic("a bug")
	}
	return nil
}

func TestAPanicInAHandlerIsTheHostsFault(t *testing.T) {
	var log bytes.Buffer
	f := newFixture(t)
	f.args.Logger = slog.New(slog.NewTextHandler(&log, nil))

	err := f.fail(pipeline.Request{Slot: &panickingSlot{}})
	expectText(t, err.Error(), "the host panicked", "a bug")
	expectText(t, log.String(), "panickingSlot")
	if record := f.onlyRecord(); record.Status != "fault" {
		t.Errorf("%+v", record)
	}
	f.run(pipeline.Request{}, engines.Success)
}

func TestEachAttemptHasItsOwnTableBudget(t *testing.T) {
	f := newFixture(t)
	f.base.Script = func(g *scripted.Guest) (engines.Outcome, error) {
		if _, err := g.Ask("table", string(frame.Pack([]byte("a.csv"), []byte("{}")))); err != nil {
			t.Error(err)
		}
		return asking("module", g.Job.Code)(g)
	}
	files := []pipeline.File{{Name: "a.csv", Data: []byte("n\n" + strings.Repeat("1\n", 10_000))}}

	stayed := f.run(pipeline.Request{Code: "json", Files: files}, engines.Success)
	moved := f.run(pipeline.Request{Code: "pandas", Files: files}, engines.Success)
	if stayed.Usage.PeakMemoryBytes == 0 || moved.Usage.PeakMemoryBytes != 0 {
		t.Errorf("the run that stayed was charged %+v, and the one that moved %+v", stayed.Usage, moved.Usage)
	}
}
