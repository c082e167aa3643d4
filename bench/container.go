package main

import (
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

const (
	pandasJob  = "import pandas as pd; print(pd.read_csv('sales.csv').groupby('region').units.sum().to_dict())"
	smallSales = "examples/sales.csv"
)

// benchContainer compares the gvisor engine with "docker run".
func benchContainer() {
	if !hasDocker() {
		return
	}
	want := outputInDocker(pandasJob, smallSales)
	request := mayfly.Request{Code: pandasJob, Files: filesAt(smallSales), Engine: mayfly.EngineGVisor}
	wholeProcess := []string{currentBinary, "run", "--engine", "gvisor", "--file", smallSales, "-c", pandasJob}

	cold := open(withoutPool())
	defer cold.Close()
	samples := inTurns(7, 1,
		func() { outputInDocker(pandasJob, smallSales) },
		func() { same(output(wholeProcess...), want) },
		func() { same(succeed(cold, request).Stdout, want) },
		awaitTeardown)
	fromPool, poolDry := timeWithPool(request, want)

	docker := samples[0].median()
	report := func(name string, took time.Duration) { row(name, ms(took), ratio(docker, took)) }
	header("A small pandas job", "Time", "Faster by")
	report("`docker run --runtime runsc`", docker)
	report("`mayfly run`, as a whole process", samples[1].median())
	report("library, with no pool", samples[2].median())
	report("library, from the pool", fromPool.median())
	report("library, back to back with the pool dry (mean)", poolDry.mean())
}

// timeWithPool times the request when the pool has had time to refill, and when it has not.
func timeWithPool(request mayfly.Request, want string) (fromPool, poolDry sample) {
	const refillTime = 3 * time.Second
	config := mayfly.DefaultConfig()
	sandbox := open(config)
	defer sandbox.Close()
	sandbox.Engines(ctx) // This connects to Docker, which starts the pool.
	run := func() { same(succeed(sandbox, request).Stdout, want) }

	for range 7 {
		time.Sleep(refillTime)
		fromPool = append(fromPool, timeOnce(run))
	}
	for range config.GVisor.Pool + 2 {
		run()
	}
	return fromPool, timeEach(12, run)
}
