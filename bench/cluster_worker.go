package main

import (
	"context"
	"io"
	"strings"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/enginetest"
	"github.com/mayfly-sandbox/mayfly/internal/cluster/remote"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// An instantEngine only reads its inputs, so a run on it takes as long as the way to a worker and back.
type instantEngine struct{ engines.Engine }

func (instantEngine) Info() engines.Info { return engines.Info{Python: "3"} }

func (instantEngine) Run(_ context.Context, job engines.Job) (engines.Outcome, error) {
	for _, input := range job.Inputs {
		must(io.Copy(io.Discard, io.NewSectionReader(input.Content, 0, input.Size)))
	}
	_, err := io.WriteString(job.Stdout, "1\n")
	return engines.Outcome{Status: engines.Success}, err
}

// reportRoundTrip times runs on a worker that does nothing, and is connected to another NATS server.
func reportRoundTrip(nats *testenv.NATS) {
	const runs, inputSize = 2000, 100 << 20
	clientConn := dial(nats.URLs[0], "bare")
	defer clientConn.Close()
	workerConn := dial(nats.URLs[1], "bare")
	defer workerConn.Close()

	serving, stop := context.WithCancel(ctx)
	defer stop()
	worker := &remote.Worker{
		Conn:   workerConn,
		Engine: instantEngine{},
		Slots:  1,
		Dir:    scratch,
		Check:  func(context.Context) error { return nil },
	}
	go worker.Serve(serving) //nolint:errcheck // If it failed, no run would succeed.
	engine := remote.NewEngine(clientConn, remote.Options{QueueTimeout: time.Minute, StartTimeout: time.Minute})
	testenv.Eventually(func() bool { return engine.Find(ctx) == nil })

	job := engines.Job{Limits: enginetest.Limits(), Stdout: io.Discard}
	run := func() { must(engine.Run(ctx, job)) }
	var small sample
	used := processorTimeDuring(nats.Servers, func() { small = timeEach(runs, run) })

	content := strings.NewReader(strings.Repeat("x", inputSize))
	job.Inputs = []engines.Input{{Name: "a", Size: inputSize, Content: content}}
	large := timeEach(3, run)

	header("To a worker and back: median", "99th percentile", "NATS's processor time", "With 100 MiB of input")
	row(ms(small.median()), ms(small.p99()), micros(used/runs), ms(large.median()))
}

// reportRemoteContainer compares a pooled container on the server itself with one on a worker.
func reportRemoteContainer(nats *testenv.NATS) {
	withDocker := "DOCKER_HOST=" + dockerHost
	single := startServer(currentBinary, "serve", withDocker)
	defer single.stop()
	worker := startServer(currentBinary, "worker", withDocker, joining(nats))
	defer worker.stop()
	front := startServer(currentBinary, "serve", joining(nats))
	defer front.stop()

	// A pool that is refilling would slow the next run, wherever that is.
	settle := func(s *server) {
		s.awaitPool()
		time.Sleep(time.Second)
	}
	var direct, throughWorker sample
	for range 25 {
		settle(worker)
		direct = append(direct, timeOnce(func() { single.run(containerRequest, smallAnswer) }))
		settle(single)
		throughWorker = append(throughWorker, timeOnce(func() { front.run(containerRequest, smallAnswer) }))
	}

	header("A container from the pool, over HTTP: single node", "Through a worker and three NATS servers", "Added")
	row(ms(direct.median()), ms(throughWorker.median()), ms(throughWorker.median()-direct.median()))
}
