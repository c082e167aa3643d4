package main

import (
	"os"
	"runtime/debug"
	"sync"

	"github.com/mayfly-sandbox/mayfly"
)

// benchMemory measures what a run costs while it waits for its input.
func benchMemory() {
	const runs = 100
	sandbox := open(mayfly.DefaultConfig())
	defer sandbox.Close()
	idle := ownPrivateMiB()
	each := privateMiBOfEachRun(sandbox, "print(1)", runs)
	paragraph("Private memory: %.1f MiB for each of %d small runs held open, over %.0f MiB for the process.",
		each, runs, idle)
}

// privateMiBOfEachRun holds so many runs open once they have run the code, which must end by printing.
func privateMiBOfEachRun(sandbox *mayfly.Sandbox, code string, runs int) float64 {
	idle := ownPrivateMiB()

	// Every run reads this pipe, so closing it ends them all.
	stdin, stdinWriter, err := os.Pipe()
	check(err)
	var printed, ended sync.WaitGroup
	for range runs {
		printed.Add(1)
		hasPrinted := sync.OnceFunc(printed.Done)
		request := mayfly.Request{
			Code:        code + "\nopen(0).read()",
			StdinReader: stdin,
			Stream:      func(mayfly.Event) { hasPrinted() },
		}
		ended.Go(func() { succeed(sandbox, request) })
	}
	printed.Wait()
	busy := ownPrivateMiB()
	check(stdinWriter.Close())
	ended.Wait()
	return (busy - idle) / float64(runs)
}

func ownPrivateMiB() float64 {
	debug.FreeOSMemory()
	return privateMiB(os.Getpid())
}
