package main

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
)

// cores compares a process that is confined to one core with one that has two.
func cores() {
	if runtime.NumCPU() < 2 {
		fmt.Println("\nSKIPPED: it needs two cores.")
		return
	}
	on := func(cpus string) contender {
		return resident("", "taskset", "--cpu-list", cpus, must(os.Executable()), "-contend", "2")
	}
	first, second, both := on("0"), on("1"), on("0,1")
	defer first.stop()
	defer second.stop()
	defer both.stop()
	header("Runs a second", "One core", "Two cores", "Ratio", "Two processes, with a core each")
	for _, p := range []program{newProgram("`print(1)`", "print(1)", ""), programs("bench/typical.py", "")[0]} {
		const runs = 1000
		share := func(contenders ...contender) func() {
			return func() {
				var working sync.WaitGroup
				for _, c := range contenders {
					working.Go(func() {
						for _, a := range c.run(slices.Repeat([]task{p.task}, runs/len(contenders))) {
							same(a.Stdout+a.Failure, p.want)
						}
					})
				}
				working.Wait()
			}
		}
		s := inTurns(7, 1, share(first), share(both), share(first, second))
		row(p.name, perSecond(s[0].median()/runs), perSecond(s[1].median()/runs), ratio(s[0].median(), s[1].median()), ratio(s[0].median(), s[2].median()))
	}
}
