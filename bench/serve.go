package main

import (
	"context"
	"fmt"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// benchServe measures the HTTP server's rate, its latency when it is nearly full, and whether its memory grows.
func benchServe() {
	workers := max(2, runtime.GOMAXPROCS(0))
	// As in batch, there are no children and no log of runs, so that HTTP is the only difference.
	s := startServer(currentBinary, "serve",
		fmt.Sprint("MAYFLY_SERVE_WORKERS=", workers), "MAYFLY_WASM_ISOLATION=none", "MAYFLY_LOG_RUNS=never")
	defer s.stop()
	reportServeRate(s)
	reportBesideSpinners(s, workers)
	reportMemoryGrowth(s)
}

// reportServeRate also says where the processor's time goes, because the clients take theirs from the same cores.
func reportServeRate(s *server) {
	const rounds, requests = 21, 1000
	batch := startLineProcess([]string{"DOCKER_HOST=" + testenv.NoDocker}, currentBinary, "batch")
	defer batch.stop()
	floodServer := func() { s.flood(requests) }
	floodBatch := func() {
		for _, answer := range batch.askMany(smallRequest, requests) {
			contains(answer, smallAnswer)
		}
	}
	floodServer() // The first turns load runtimes and open connections.
	floodBatch()

	var clientTime time.Duration
	floodAndCount := func() {
		before := ownProcessorTime()
		floodServer()
		clientTime += ownProcessorTime() - before
	}
	batchBefore := testenv.ProcessorTime(batch.command.Process.Pid)
	var samples []sample
	serverTime := processorTimeDuring([]*testenv.Process{s.process}, func() {
		samples = inTurns(rounds, 1, floodAndCount, floodBatch)
	})
	batchTime := testenv.ProcessorTime(batch.command.Process.Pid) - batchBefore

	measured := pairs{reference: samples[0], candidate: samples[1]}
	rates := measured.estimate()
	header("Runs a second: HTTP, 64 clients", "`batch`", "Ratio of rates", "95% interval")
	row(perSecond(samples[0].median()/requests), perSecond(samples[1].median()/requests),
		fmt.Sprintf("%.2f×", rates.median), fmt.Sprintf("%.2f to %.2f", rates.low, rates.high))

	const runs = rounds * requests
	header("Processor time a run: the server with its children", "Its clients", "`batch`",
		"`batch` against the server alone")
	row(micros(serverTime/runs), micros(clientTime/runs), micros(batchTime/runs), ratio(batchTime, serverTime))
}

// ownProcessorTime is what this process has used so far.
func ownProcessorTime() time.Duration {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// reportBesideSpinners times small runs while all workers but one are in an endless loop.
func reportBesideSpinners(s *server, workers int) {
	const (
		spin = `{"code": "print(flush=True)\nwhile True: pass"}`
		runs = 2000
		// The measuring must end before the spinners reach their time limit.
		longest = 20 * time.Second
	)
	spinning, stop := context.WithCancel(ctx)
	defer stop()
	for range workers - 1 {
		response := s.post(spinning, spin, "text/event-stream")
		defer response.Body.Close()
	}

	var times sample
	began := time.Now()
	for len(times) < runs && time.Since(began) < longest {
		times = append(times, timeOnce(s.runSmall))
	}
	header("Workers spinning", "A small run: median", "99th percentile", "Worst")
	row(fmt.Sprintf("%d of %d", workers-1, workers), ms(times.median()), ms(times.p99()), ms(times.worst()))
}

func reportMemoryGrowth(s *server) {
	const step, total = 20_000, 100_000
	report := func(requests int) {
		row(strconv.Itoa(requests), fmt.Sprintf("%.0f MiB", privateMiB(s.process.Pid())))
	}
	header("Requests more", "Private memory of the server and its children")
	report(0)
	for requests := step; requests <= total; requests += step {
		s.flood(step)
		report(requests)
	}
}
