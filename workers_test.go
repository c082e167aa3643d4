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
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
	"github.com/mayfly-sandbox/mayfly/store"
)

// dyingWorkers echo stdin. The first few are then lost.
type dyingWorkers struct {
	lostAfter []int // the seconds after which each is lost
	given     []int // the seconds that each was given
}

func (*dyingWorkers) Info() engines.Info         { return engines.Info{Name: mayfly.EngineGVisor} }
func (*dyingWorkers) Find(context.Context) error { return nil }
func (*dyingWorkers) Close() error               { return nil }

func (d *dyingWorkers) Run(_ context.Context, job engines.Job) (engines.Outcome, error) {
	_, err := io.Copy(job.Stdout, job.Stdin)
	worker := len(d.given)
	d.given = append(d.given, int(job.Limits.Time.Round(time.Second).Seconds()))
	if worker < len(d.lostAfter) {
		lost := &engines.LostError{Cause: io.EOF, After: time.Duration(d.lostAfter[worker]) * time.Second}
		err = fmt.Errorf("gvisor %w: %w", engines.ErrUnavailable, lost)
	}
	return engines.Outcome{Status: engines.Success}, err
}

// A vanishingStore can go away after a run is admitted, and before it is recorded.
type vanishingStore struct {
	store.Store
	away bool
}

func (v *vanishingStore) Append(ctx context.Context, record store.Record) error {
	if v.away {
		return store.ErrAway
	}
	return v.Store.Append(ctx, record)
}

func TestOnACluster(t *testing.T) {
	config := mayfly.DefaultConfig()
	config.Runtime.Dir = testenv.Runtime()
	config.Cluster.NATSURL = "nats://unused"
	if _, err := mayfly.New(t.Context(), config); err == nil {
		t.Fatal("the library ignores cluster.nats_url")
	}
	workers := new(dyingWorkers)
	clusterStore := &vanishingStore{Store: openStore(t)}
	sandbox := startWith(t, config, mayfly.Options{Store: clusterStore, Workers: workers})

	request := mayfly.Request{Engine: mayfly.EngineGVisor, Stdin: "once"}
	cases := []struct {
		lostAfter []int
		given     []int
		status    mayfly.Status
	}{
		{lostAfter: []int{10, 5}, given: []int{30, 20, 15}, status: mayfly.StatusSuccess},
		{lostAfter: []int{1, 1, 1}, given: []int{30, 29, 28}, status: mayfly.StatusUnavailable},
		{lostAfter: []int{31}, given: []int{30}, status: mayfly.StatusUnavailable},
	}
	for _, c := range cases {
		*workers = dyingWorkers{lostAfter: c.lostAfter}
		result := run(t, sandbox, request, c.status)
		if result.Stdout != "once" || !slices.Equal(workers.given, c.given) {
			t.Errorf("lost after %d, it was given %d seconds, and printed %q",
				c.lostAfter, workers.given, result.Stdout)
		}
	}

	clusterStore.away = true
	if _, err := sandbox.Run(t.Context(), request); !errors.Is(err, store.ErrMidway) {
		t.Errorf("a run that took place passes for one with no effect: %v", err)
	}
}
