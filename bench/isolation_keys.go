package main

import (
	"fmt"

	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

var activeKeys = []int{1, 10, 100}

// benchIsolationKeys measures how a server's memory grows with the keys that use it, since each gets children.
func benchIsolationKeys() {
	jobs := []httpJob{printOne}
	if hasRuntime(cpython.Data) {
		jobs = append(jobs, smallFrame)
	}
	header("Memory of a server", "Active keys", "`none`", "`process`", "Ratio", "Children")
	for _, j := range jobs {
		alone := memoryByKeys(inServer, j)
		isolated := memoryByKeys(inChildren, j)
		for i, keys := range activeKeys {
			a, b := alone[i].mebibytes, isolated[i].mebibytes
			row(j.name, fmt.Sprint(keys), fmt.Sprintf("%.0f MiB", a), fmt.Sprintf("%.0f MiB", b),
				fmt.Sprintf("%.1f×", b/a), fmt.Sprint(isolated[i].children))
		}
	}
}

// A holding is the memory of a server together with its children.
type holding struct {
	mebibytes float64
	children  int
}

// memoryByKeys has one for each count in activeKeys. Only one server runs at a time, so that it shares no pages with
// another.
func memoryByKeys(v version, j httpJob) []holding {
	const runsOfEachKey = 5
	// No key's child may be ended to make room, or the key would not count as active.
	s := startServer(v.binary, "serve", append(v.withNewStore().env, "MAYFLY_WASM_IDLE_CHILDREN=1000")...)
	defer s.stop()

	var holdings []holding
	keys := 0
	for _, wanted := range activeKeys {
		for ; keys < wanted; keys++ {
			s.key = s.newKey()
			for range runsOfEachKey {
				s.run(j.request, j.answer)
			}
		}
		s.awaitRest()
		processes := withWasmChildren(s.process.Pid())
		holdings = append(holdings, holding{mebibytes: totalMiB(processes), children: len(processes) - 1})
	}
	return holdings
}

// totalMiB adds up the proportional set sizes of processes. A file in memory that one of them has open counts once and
// in full, since its pages take memory whether or not they are mapped.
func totalMiB(processes []string) float64 {
	files := memoryFiles(processes)
	var sum float64
	for _, mebibytes := range files {
		sum += mebibytes
	}
	for _, process := range processes {
		for _, m := range readMappings(process) {
			if _, counted := files[m.inode]; counted && m.inMemoryFile {
				sum += m.anonymousMiB // These are the pages that the process has written to.
				continue
			}
			sum += m.proportionalMiB
		}
	}
	return sum
}
