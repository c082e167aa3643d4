package mayfly_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/state/sqlite"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
	"github.com/mayfly-sandbox/mayfly/store"
)

// dying is workers that echo stdin, and are then lost after so many seconds each.
type dying struct {
	after, given []time.Duration
}

func (*dying) Info() engines.Info         { return engines.Info{Name: mayfly.EngineGVisor} }
func (*dying) Find(context.Context) error { return nil }
func (*dying) Close() error               { return nil }

func (d *dying) Run(_ context.Context, job engines.Job) (engines.Outcome, error) {
	_, err := io.Copy(job.Stdout, job.Stdin)
	if d.given = append(d.given, job.Limits.Time.Round(time.Second)/time.Second); len(d.given) <= len(d.after) {
		err = fmt.Errorf("gvisor %w: %w", engines.ErrUnavailable, &engines.LostError{Cause: io.EOF, After: d.after[len(d.given)-1] * time.Second})
	}
	return engines.Outcome{Status: engines.Success}, err
}

// forgetful is a store that goes away once a run has begun.
type forgetful struct {
	store.Store
	away bool
}

func (f *forgetful) Append(ctx context.Context, record store.Record) error {
	if f.away {
		return store.ErrAway
	}
	return f.Store.Append(ctx, record)
}

func TestOnACluster(t *testing.T) {
	config, workers := mayfly.DefaultConfig(), new(dying)
	config.Runtime.Dir, config.Cluster.NATSURL = testenv.Runtime(), "nats://unused"
	if _, err := mayfly.New(t.Context(), config); err == nil {
		t.Fatal("the library ignores cluster.nats_url")
	}
	embedded, err := sqlite.Open(t.Context(), "", 0)
	if err != nil {
		t.Fatal(err)
	}
	shared := &forgetful{Store: embedded}
	sandbox, err := mayfly.NewWithOptions(t.Context(), config, mayfly.Options{Store: shared, Workers: workers})
	if err != nil {
		t.Fatal(err)
	}
	defer sandbox.Close()
	request := mayfly.Request{Engine: mayfly.EngineGVisor, Stdin: "once"}
	for _, c := range []struct {
		after, given []time.Duration
		status       mayfly.Status
	}{
		{[]time.Duration{10, 5}, []time.Duration{30, 20, 15}, mayfly.StatusSuccess},
		{[]time.Duration{1, 1, 1}, []time.Duration{30, 29, 28}, mayfly.StatusUnavailable},
		{[]time.Duration{31}, []time.Duration{30}, mayfly.StatusUnavailable},
	} {
		*workers = dying{after: c.after}
		if result := run(t, sandbox, request, c.status); result.Stdout != "once" || !slices.Equal(workers.given, c.given) {
			t.Errorf("lost after %d, it was given %d seconds, and printed %q", c.after, workers.given, result.Stdout)
		}
	}
	shared.away = true
	if _, err := sandbox.Run(t.Context(), request); !errors.Is(err, store.ErrMidway) {
		t.Errorf("a run that took place passes for one with no effect: %v", err)
	}
}
