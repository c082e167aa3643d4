package main

import (
	"context"
	"fmt"
	"runtime"
	"strconv"
	"strings"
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
	const rounds, requests = 3, 5000
	var serverTime, clientTime, batchTime time.Duration
	flood := func() {
		clientBefore := ownProcessorTime()
		serverTime += processorTimeDuring([]*testenv.Process{s.process}, func() { s.flood(requests) })
		clientTime += ownProcessorTime() - clientBefore
	}
	samples := inTurns(rounds, 1,
		flood,
		func() { batchTime += runBatch(requests) },
		func() { batchTime -= runBatch(0) })
	overHTTP := samples[0].median()
	inBatch := samples[1].median() - samples[2].median()

	header("Runs a second: HTTP, 64 clients", "`batch`, less its start", "Ratio of rates")
	row(perSecond(overHTTP/requests), perSecond(inBatch/requests), ratio(inBatch, overHTTP))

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

// runBatch gives so many small requests to a new "mayfly batch", and returns the processor time that it used.
func runBatch(requests int) time.Duration {
	command := newCommand([]string{"DOCKER_HOST=" + testenv.NoDocker}, currentBinary, "batch")
	command.Stdin = strings.NewReader(strings.Repeat(smallRequest+"\n", requests))
	command.Stderr = nil // On a terminal it would show its progress.
	answers := strings.Count(string(must(command.Output())), smallAnswer)
	same(strconv.Itoa(answers), strconv.Itoa(requests))
	return command.ProcessState.UserTime() + command.ProcessState.SystemTime()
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
