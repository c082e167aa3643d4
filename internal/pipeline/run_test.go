package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/pipeline"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/scripted"
)

var errNoDocker = fmt.Errorf("gvisor %w: there is no Docker", engines.ErrUnavailable)

func TestPlainCodeRunsWhereItWasScreened(t *testing.T) {
	f := newFixture(t)
	f.connect = func(context.Context) error {
		t.Error("it looked for Docker")
		return nil
	}
	result := f.run(pipeline.Request{Code: "import json"}, engines.Success)
	if result.Engine != "wasm" || result.Route != (pipeline.Route{Reason: "standard library only"}) {
		t.Errorf("%+v", result)
	}
	f.expectRuns(1, 0, 0)
}

func TestCodeStartsOnTheFirstTargetThatHasItsImports(t *testing.T) {
	f := newFixture(t)
	f.run(pipeline.Request{Code: "import pandas"}, engines.Success)
	f.expectRuns(0, 1, 0)

	result := f.run(pipeline.Request{Code: "import pandas\nimport scipy"}, engines.Success)
	f.expectRuns(0, 1, 1)
	if result.Engine != "gvisor" || result.Route.Escalated {
		t.Errorf("%+v", result)
	}
}

func TestDeniedCodeNeverStarts(t *testing.T) {
	f := newFixture(t)
	helper := pipeline.File{Name: "helper.py", Data: []byte("\nimport socket")}
	result := f.run(pipeline.Request{Code: "import helper", Files: []pipeline.File{helper}}, pipeline.Denied)
	if result.Engine != "" || result.Error.Rule != "network" || result.Error.File != "helper.py" {
		t.Errorf("%+v, %+v", result, result.Error)
	}
	f.expectRuns(0, 0, 0)
	if record := f.onlyRecord(); record.Verdict != "denied" || record.Rule != "network" {
		t.Errorf("%+v", record)
	}
}

func TestEscalationStartsAfreshWithTheSameStdin(t *testing.T) {
	f := newFixture(t)
	echoThenImport := func(name, module string) scripted.Script {
		return func(g *scripted.Guest) (engines.Outcome, error) {
			stdin, err := io.ReadAll(g.Job.Stdin)
			g.Print(name + " read " + string(stdin))
			_, _ = g.Ask("module", module)
			return success, err
		}
	}
	f.base.Script = echoThenImport("base", "pandas")
	f.data.Script = echoThenImport("data", "scipy")
	f.container.Script = echoThenImport("container", "pandas")

	var kinds []pipeline.EventKind
	result := f.run(pipeline.Request{
		StdinReader: strings.NewReader("once"),
		Stream:      func(event pipeline.Event) { kinds = append(kinds, event.Kind) },
	}, engines.Success)

	f.expectRuns(1, 1, 1)
	if result.Stdout != "container read once" || !result.Route.Escalated {
		t.Errorf("%+v", result)
	}
	want := []pipeline.EventKind{"stdout", "escalated", "stdout", "escalated", "stdout"}
	if !slices.Equal(kinds, want) {
		t.Errorf("the stream had %v", kinds)
	}
}

func TestOnlyATrapOnPortedLibrariesIsTriedAgain(t *testing.T) {
	exited := failure("SystemExit", "134")
	exited.ExitCode = 134
	trapped := exited
	trapped.Trapped = true

	f := newFixture(t)
	f.base.Script = ending(trapped)
	f.run(pipeline.Request{}, engines.Failed)
	f.expectRuns(1, 0, 0)

	f.data.Script = ending(exited)
	f.run(pipeline.Request{Code: "import pandas"}, engines.Failed)
	f.expectRuns(1, 1, 0)

	f.data.Script = ending(trapped)
	result := f.run(pipeline.Request{Code: "import pandas"}, engines.Success)
	f.expectRuns(1, 2, 1)
	expectText(t, result.Route.Reason, "data trapped")
}

func TestCodeThatNeedsAnAbsentTargetIsToldWhatToUse(t *testing.T) {
	f := newFixture(t)
	f.connect = func(context.Context) error { return errNoDocker }
	result := f.run(pipeline.Request{Code: "\nimport scipy"}, pipeline.Unavailable)
	expectText(t, result.Error.Message, "needs scipy", "there is no Docker", "use math and statistics")
	f.expectRuns(0, 0, 0)

	// An import that the code may do without gets its chance, and the same advice if it fails.
	f.base.Script = ending(failure("ModuleNotFoundError", "No module named 'scipy'"))
	result = f.run(pipeline.Request{Code: "if x:\n import scipy"}, pipeline.Unavailable)
	expectText(t, result.Error.Message, "needs scipy", "there is no Docker")
	f.expectRuns(1, 0, 0)
}

func TestALostWorkerIsReplacedTwice(t *testing.T) {
	lost := fmt.Errorf("gvisor %w: %w", engines.ErrUnavailable, &engines.LostError{Cause: io.EOF})
	for losses, want := range map[int]engines.Status{2: engines.Success, 3: pipeline.Unavailable} {
		f := newFixture(t)
		f.container.Script = func(g *scripted.Guest) (engines.Outcome, error) {
			g.Print("x")
			if len(f.container.Ran()) <= losses {
				return engines.Outcome{}, lost
			}
			return success, nil
		}
		result := f.run(pipeline.Request{Engine: "gvisor"}, want)
		f.expectRuns(0, 0, 3)
		if result.Stdout != "x" {
			t.Errorf("stdout is %q", result.Stdout)
		}
	}
}

func TestExplainScreensAndRunsNothing(t *testing.T) {
	f := newFixture(t)
	for code, engine := range map[string]string{"import json": "wasm", "import scipy": "gvisor", "import socket": ""} {
		result, imports, err := f.pipeline().Explain(t.Context(), pipeline.Request{Code: code})
		if err != nil {
			t.Fatal(err)
		}
		if result.Engine != engine || "import "+strings.Join(imports, " ") != code {
			t.Errorf("%s: %+v, %v", code, result, imports)
		}
	}
	f.expectRuns(0, 0, 0)
	if len(f.store.records) > 0 {
		t.Errorf("it recorded %+v", f.store.records)
	}
}

func TestALimitIsNamedInItsError(t *testing.T) {
	f := newFixture(t)
	err := f.fail(pipeline.Request{Code: strings.Repeat("#", 1001)})
	limit, ok := errors.AsType[*pipeline.LimitError](err)
	if !ok || limit.Setting != "limits.code" || limit.Limit != 1000 || !errors.Is(err, pipeline.ErrInvalidRequest) {
		t.Errorf("%#v", err)
	}
}

func TestCloseClosesWhatWasStartedAndRefusesLaterRuns(t *testing.T) {
	f := newFixture(t)
	f.run(pipeline.Request{Code: "import pandas"}, engines.Success)
	if err := f.pipeline().Close(); err != nil {
		t.Fatal(err)
	}
	if !f.base.Closed() || !f.data.Closed() || f.container.Closed() {
		t.Error("the wrong engines were closed")
	}
	if err := f.fail(pipeline.Request{}); !errors.Is(err, engines.ErrClosed) {
		t.Error(err)
	}
}
