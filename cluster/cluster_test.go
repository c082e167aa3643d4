package cluster_test

import (
	"context"
	"errors"
	"log/slog"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/cluster"
	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/enginetest"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
	"github.com/mayfly-sandbox/mayfly/store"
)

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func configFor(url string) mayfly.Config {
	config := mayfly.DefaultConfig()
	config.Cluster.NATSURL = url
	return config
}

func join(t *testing.T, config mayfly.Config, options cluster.Options) *cluster.Cluster {
	t.Helper()
	c, err := cluster.Join(config, options)
	noError(t, err)
	t.Cleanup(func() { c.Close() })
	return c
}

// serve starts a worker that lasts as long as the test, and waits until it is ready.
func serve(t *testing.T, c *cluster.Cluster, engine engines.Engine, check func(context.Context) error) *cluster.Worker {
	t.Helper()
	worker, err := c.NewWorker()
	noError(t, err)
	if worker.Ready() == nil {
		t.Error("the worker is ready before it serves")
	}

	var serving sync.WaitGroup
	t.Cleanup(serving.Wait)
	serving.Go(func() {
		if err := worker.Serve(t.Context(), engine, check); err != nil {
			t.Error(err)
		}
	})
	if !testenv.Eventually(func() bool { return worker.Ready() == nil }) {
		t.Fatal(worker.Ready())
	}
	return worker
}

// An engineFunc is an engine that runs no Python.
type engineFunc func(engines.Job) engines.Outcome

func (engineFunc) Info() engines.Info { return engines.Info{Python: "3.13"} }
func (engineFunc) Close() error       { return nil }

func (f engineFunc) Run(_ context.Context, job engines.Job) (engines.Outcome, error) {
	return f(job), nil
}

func TestJoinTellsWrongSettingsFromAnOutage(t *testing.T) {
	t.Parallel()
	guarded := testenv.StartNATS(t, 1, "--auth", "right").URL()
	cases := map[string]struct {
		settings mayfly.ClusterConfig
		want     error
		says     string
	}{
		"no URL": {
			settings: mayfly.ClusterConfig{Name: "test"},
			want:     cluster.ErrSettings,
			says:     "there is no cluster: set cluster.nats_url",
		},
		"a wrong token": {
			settings: mayfly.ClusterConfig{Name: "test", NATSURL: guarded, Token: "wrong"},
			want:     cluster.ErrSettings,
			says:     "connecting to NATS",
		},
		"no server": {
			settings: mayfly.ClusterConfig{Name: "test", NATSURL: "nats://" + testenv.Address()},
			want:     cluster.ErrAway,
			says:     "no NATS server answers",
		},
	}
	for name, c := range cases {
		config := mayfly.DefaultConfig()
		config.Cluster = c.settings
		_, err := cluster.Join(config, cluster.Options{})
		isBoth := errors.Is(err, cluster.ErrSettings) && errors.Is(err, cluster.ErrAway)
		if !errors.Is(err, c.want) || isBoth || !strings.HasPrefix(err.Error(), c.says) {
			t.Errorf("%s: %v", name, err)
		}
	}

	config := configFor(guarded)
	config.Cluster.Token = "right"
	server := join(t, config, cluster.Options{}).Server()
	if "nats://"+server.Address != guarded || !strings.HasPrefix(server.Version, "2.") {
		t.Errorf("it is connected to %+v", server)
	}
}

func TestANodeThatWaitsStartsBeforeNATS(t *testing.T) {
	t.Parallel()
	nats := testenv.StartNATS(t, 1)
	nats.Kill()
	var log testenv.Log
	c := join(t, configFor(nats.URL()), cluster.Options{Wait: true, Logger: slog.New(slog.NewTextHandler(&log, nil))})
	s, err := c.Store()
	noError(t, err)

	_, err = s.Get(t.Context(), store.Bans, "ana")
	if !errors.Is(err, cluster.ErrAway) || !errors.Is(err, store.ErrAway) {
		t.Errorf("before NATS is up: %v", err)
	}

	noError(t, nats.Servers[0].Start())
	if !testenv.Eventually(func() bool { return strings.Contains(log.String(), "connected to NATS") }) {
		t.Fatalf("the log has %q", log.String())
	}
	replicas, err := c.Replicas(t.Context())
	if replicas != 1 || err != nil {
		t.Errorf("%d replicas, %v", replicas, err)
	}
}

func TestCopyFromAndMaintain(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	config := configFor(testenv.StartNATS(t, 1).URL())
	config.Runtime.Dir = t.TempDir()
	config.Cluster.Name = "old"
	from, err := join(t, config, cluster.Options{}).Store()
	noError(t, err)
	noError(t, from.Swap(ctx, store.Bans, store.Document{Key: "ana", Value: []byte("1")}))
	noError(t, from.Append(ctx, store.Record{ID: "run"}))
	_, err = from.PutBlob(ctx, "file", strings.NewReader("content"))
	noError(t, err)

	config.Cluster.Name = "new"
	c := join(t, config, cluster.Options{})
	copied, err := c.CopyFrom(ctx, from)
	noError(t, err)
	if !reflect.DeepEqual(copied, cluster.Copied{Documents: 1, Blobs: 1, Records: 1}) {
		t.Errorf("it copied %+v", copied)
	}
	to, err := c.RecentStore()
	noError(t, err)
	ban, err := to.Get(ctx, store.Bans, "ana")
	if string(ban.Value) != "1" {
		t.Errorf("the copy has %+v, %v", ban, err)
	}

	// The trail was made to keep its records, so only the upkeep can make this one expire.
	config.Audit.Retention = time.Second
	maintained := join(t, config, cluster.Options{})
	var maintaining sync.WaitGroup
	t.Cleanup(maintaining.Wait)
	maintaining.Go(func() {
		if err := maintained.Maintain(ctx); err != nil {
			t.Error(err)
		}
	})
	trailIsEmpty := func() bool {
		for _, err := range to.Records(ctx, store.Filter{}) {
			noError(t, err)
			return false
		}
		return true
	}
	if !testenv.Eventually(trailIsEmpty) {
		t.Error("the record outlives audit.retention")
	}
}

func TestAWorkerServesWhileItsCheckPasses(t *testing.T) {
	t.Parallel()
	config := configFor(testenv.StartNATS(t, 1).URL())
	config.Worker.Slots = 3
	workers := join(t, config, cluster.Options{}).Workers()
	defer workers.Close()
	if err := workers.Find(t.Context()); !errors.Is(err, engines.ErrUnavailable) {
		t.Errorf("with no worker: %v", err)
	}

	var broken atomic.Bool
	errBroken := errors.New("the engine is broken")
	check := func(context.Context) error {
		if broken.Load() {
			return errBroken
		}
		return nil
	}
	var worker atomic.Pointer[cluster.Worker]
	engine := engineFunc(func(job engines.Job) engines.Outcome {
		if busy := worker.Load().Busy(); busy != 1 {
			t.Errorf("during a run, %d are in progress", busy)
		}
		return engines.Outcome{Status: engines.Success, Value: &engines.Value{Text: job.Code}}
	})
	worker.Store(serve(t, join(t, config, cluster.Options{}), engine, check))
	if slots := worker.Load().Slots(); slots != 3 {
		t.Errorf("it has %d slots", slots)
	}

	testenv.Eventually(func() bool { return workers.Find(t.Context()) == nil })
	outcome, err := workers.Run(t.Context(), engines.Job{Code: "echo", Limits: enginetest.Limits()})
	if err != nil || outcome.Value.Text != "echo" {
		t.Errorf("%+v, %v", outcome, err)
	}

	broken.Store(true)
	if !testenv.Eventually(func() bool { return errors.Is(worker.Load().Ready(), errBroken) }) {
		t.Error("the worker is ready though its check fails")
	}
}

func TestASandboxOnTheClusterUsesItsWorkersAndItsStore(t *testing.T) {
	t.Parallel()
	config := configFor(testenv.StartNATS(t, 1).URL())
	config.Runtime.Dir = testenv.Runtime()
	echo := engineFunc(func(engines.Job) engines.Outcome {
		return engines.Outcome{Status: engines.Success, Value: &engines.Value{Text: "on the worker"}}
	})
	serve(t, join(t, config, cluster.Options{}), echo, nil)

	options, err := join(t, config, cluster.Options{}).SandboxOptions()
	noError(t, err)
	sandbox, err := mayfly.NewWithOptions(t.Context(), config, options)
	noError(t, err)
	defer sandbox.Close()
	result, err := sandbox.Run(t.Context(), mayfly.Request{Code: "1", Engine: mayfly.EngineGVisor})
	noError(t, err)
	if result.Value == nil || result.Value.Text != "on the worker" {
		t.Errorf("%+v, %+v", result, result.Error)
	}

	elsewhere, err := join(t, config, cluster.Options{}).Store()
	noError(t, err)
	var ids []string
	for record, err := range mayfly.NewState(elsewhere, config).Records(t.Context(), store.Filter{}) {
		noError(t, err)
		ids = append(ids, record.ID)
	}
	if len(ids) != 1 || ids[0] != result.ID {
		t.Errorf("another node finds the records %q", ids)
	}
}
