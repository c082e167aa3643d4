package pipeline_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/pipeline"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/scripted"
	"github.com/mayfly-sandbox/mayfly/store"
)

var outside = []engines.Egress{{Kind: "connect", Destination: "192.0.2.1:80", Outside: true, Count: 1}}

func TestHangingUpHidesNoAttemptAtTheNetwork(t *testing.T) {
	f := newFixture(t)
	f.args.Bans = pipeline.BanSettings{Threshold: 1, Duration: time.Hour}
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	f.base.Script = func(*scripted.Guest) (engines.Outcome, error) {
		hangUp()
		return engines.Outcome{Egress: outside}, nil
	}

	if _, err := f.pipeline().Run(ctx, pipeline.Request{User: "ana"}); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	if record := f.onlyRecord(); record.Status != "cancelled" || len(record.Egress) != 1 {
		t.Errorf("%+v", record)
	}
	if result := f.run(pipeline.Request{User: "ana"}, pipeline.Denied); result.Error.Rule != "ban" {
		t.Errorf("%+v", result.Error)
	}
	f.expectRuns(1, 0, 0)
}

func TestTheLocalUserIsNeverBanned(t *testing.T) {
	f := newFixture(t)
	f.args.Bans = pipeline.BanSettings{Threshold: 1, Duration: time.Hour}
	f.base.Script = ending(engines.Outcome{Status: engines.Success, Egress: outside})
	f.run(pipeline.Request{}, engines.Success)
	f.run(pipeline.Request{}, engines.Success)
}

func TestTheRecordHasTheEgressOfEveryAttempt(t *testing.T) {
	f := newFixture(t)
	f.base.Script = func(g *scripted.Guest) (engines.Outcome, error) {
		_, _ = g.Ask("network", "name.invalid")
		return asking("threads", "")(g)
	}
	f.container.Script = ending(engines.Outcome{Status: engines.Success, Egress: outside})
	f.run(pipeline.Request{}, engines.Success)
	if egress := f.onlyRecord().Egress; len(egress) != 2 {
		t.Errorf("%+v", egress)
	}
}

func TestAResultThatCannotBeRecordedIsWithheld(t *testing.T) {
	f := newFixture(t)
	f.store.appendErr = store.ErrAway
	if err := f.fail(pipeline.Request{}); !errors.Is(err, store.ErrMidway) {
		t.Errorf("the caller is not told that the code has run: %v", err)
	}
}
