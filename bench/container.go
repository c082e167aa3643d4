package main

import (
	"fmt"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/engines/gvisor"
)

const (
	pandasJob  = "import pandas as pd; print(pd.read_csv('sales.csv').groupby('region').units.sum().to_dict())"
	smallSales = "examples/sales.csv"

	// restoreTime is long enough for the pool to replace a container by restoring one.
	restoreTime = 1500 * time.Millisecond
)

// A containerJob is a request for the gvisor engine, with what it must print.
type containerJob struct {
	request mayfly.Request
	want    string
}

func newContainerJob(code, want string) containerJob {
	request := mayfly.Request{Code: code, Files: filesAt(smallSales), Engine: mayfly.EngineGVisor}
	return containerJob{request: request, want: want}
}

func (j containerJob) runIn(sandbox *mayfly.Sandbox) {
	same(succeed(sandbox, j.request).Stdout, j.want)
}

// benchContainer compares the gvisor engine with "docker run", and with a cold native process.
func benchContainer() {
	if !hasDocker() {
		return
	}
	makeCheckpoint()
	compareWholeProcesses()
	comparePools()
}

// makeCheckpoint does what "mayfly image build" does, in case the runner has changed since.
func makeCheckpoint() {
	config := withoutPool()
	config.GVisor.Host = dockerHost
	engine := must(mayfly.NewContainerEngine(ctx, config))
	defer engine.Close()
	check(engine.(*gvisor.Engine).Checkpoint(ctx))
}

func compareWholeProcesses() {
	header("As a whole process", "`docker run --runtime runsc`", "`mayfly run`", "Ratio", "With no checkpoint", "Ratio")
	for _, job := range []struct{ title, code string }{
		{title: "plain Python", code: "print(6 * 7)"},
		{title: "a small pandas job", code: pandasJob},
	} {
		want := outputInDocker(job.code, smallSales)
		words := []string{currentBinary, "run", "--engine", "gvisor", "--file", smallSales, "-c", job.code}
		runWith := func(setting string) { same(string(must(newCommand([]string{setting}, words...).Output())), want) }
		samples := inTurns(11, 1,
			func() { outputInDocker(job.code, smallSales) },
			func() { runWith("MAYFLY_GVISOR_RESTORE=true") },
			func() { runWith("MAYFLY_GVISOR_RESTORE=false") })

		docker := samples[0].median()
		restored := samples[1].median()
		anew := samples[2].median()
		row(job.title, ms(docker), ms(restored), ratio(restored, docker), ms(anew), ratio(anew, docker))
	}
}

// comparePools times jobs that import matplotlib, seaborn, scipy and scikit-learn. Nothing was tuned on the second.
func comparePools() {
	config := mayfly.DefaultConfig()
	restoring := openPool(config)
	tuned, tunedNative, tunedPooled := timeBesideNative(restoring, "bench/containers/regression.py")
	heldOut, heldOutNative, heldOutPooled := timeBesideNative(restoring, "bench/containers/held_out.py")

	header("With seaborn and scikit-learn", "A regression", "Against native", "Held out: clusters", "Against native")
	report := func(name string, first, second time.Duration) {
		row(name, ms(first), shareOf(first, tunedNative), ms(second), shareOf(second, heldOutNative))
	}
	report("a cold native process", tunedNative, heldOutNative)
	report("from the pool", tunedPooled, heldOutPooled)
	report("back to back (mean)", timeBackToBack(restoring, tuned, 8), timeBackToBack(restoring, heldOut, 8))
	check(restoring.Close())

	config.GVisor.Restore = false
	warming := openPool(config)
	defer warming.Close()
	awaitIdleMachine()
	report("with no checkpoint, from the pool (once)",
		timeOnce(func() { tuned.runIn(warming) }), timeOnce(func() { heldOut.runIn(warming) }))
	report("with no checkpoint, back to back (mean)",
		timeEach(2, func() { tuned.runIn(warming) }).mean(), timeEach(2, func() { heldOut.runIn(warming) }).mean())
}

// timeBesideNative returns the job in a file, and how long a new native process and the pool take for it in turns.
func timeBesideNative(sandbox *mayfly.Sandbox, path string) (job containerJob, native, pooled time.Duration) {
	code := readFile(path)
	env := append([]string{"PYTHONPATH=" + peerPackages(), "MPLBACKEND=agg"}, oneThread...)
	runNatively := func() string { return string(must(newCommand(env, python("-c", code)...).Output())) }
	job = newContainerJob(code, runNatively()) // This also makes matplotlib's list of fonts.

	awaitRestore := func() { time.Sleep(restoreTime) }
	samples := inTurns(7, 1, awaitRestore, func() { runNatively() }, func() { job.runIn(sandbox) })
	return job, samples[1].median(), samples[2].median()
}

func openPool(config mayfly.Config) *mayfly.Sandbox {
	sandbox := open(config)
	sandbox.Engines(ctx) // This connects to Docker, which starts the pool.
	return sandbox
}

// timeBackToBack first uses up the containers that are ready, so that it gives the rate which can be kept up.
func timeBackToBack(sandbox *mayfly.Sandbox, job containerJob, count int) time.Duration {
	run := func() { job.runIn(sandbox) }
	timeEach(mayfly.DefaultConfig().GVisor.Pool, run)
	return timeEach(count, run).mean()
}

func shareOf(part, whole time.Duration) string {
	return fmt.Sprintf("%.3f×", float64(part)/float64(whole))
}

// awaitIdleMachine returns once the pool has no more containers to warm up. It outwaits the pause before each.
func awaitIdleMachine() {
	const window = 4 * time.Second
	for range 30 {
		before := machineBusyTime()
		time.Sleep(window)
		if machineBusyTime()-before < window/10 {
			return
		}
	}
	panic("the machine did not become idle in two minutes")
}
