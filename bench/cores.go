package main

import (
	"os"
	"runtime"
	"slices"
	"sync"
)

// benchCores compares a process that is confined to one core with one that has two.
func benchCores() {
	const runs = 1000
	if runtime.NumCPU() < 2 {
		paragraph("SKIPPED: it needs two cores.")
		return
	}
	first := confinedTo("0")
	defer first.stop()
	second := confinedTo("1")
	defer second.stop()
	both := confinedTo("0,1")
	defer both.stop()

	header("Runs a second", "One core", "Two cores", "Ratio", "Two processes, with a core each")
	for _, p := range smallPrograms() {
		samples := inTurns(7, 1,
			func() { shareRuns(p, runs, first) },
			func() { shareRuns(p, runs, both) },
			func() { shareRuns(p, runs, first, second) })
		oneCore, twoCores, twoProcesses := samples[0].median(), samples[1].median(), samples[2].median()
		row(p.name, perSecond(oneCore/runs), perSecond(twoCores/runs),
			ratio(oneCore, twoCores), ratio(oneCore, twoProcesses))
	}
}

// confinedTo starts mayfly with two workers on the listed cores.
func confinedTo(cores string) contender {
	return resident("mayfly", "taskset", "--cpu-list", cores, must(os.Executable()), "-contend", "2")
}

// shareRuns has the contenders, all at once, do an equal part of so many runs.
func shareRuns(p program, runs int, contenders ...contender) {
	tasks := slices.Repeat([]task{p.task}, runs/len(contenders))
	var working sync.WaitGroup
	for _, c := range contenders {
		working.Go(func() {
			for _, a := range c.run(tasks) {
				same(a.Stdout+a.Failure, p.want)
			}
		})
	}
	working.Wait()
}
