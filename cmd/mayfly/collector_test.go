package main

import (
	"runtime"
	"testing"
)

func liveHeap() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestTheHeapsFloorGivesWayToTheOperatorsSettings(t *testing.T) {
	t.Setenv("GOMEMLIMIT", "")
	for gogc, wantFloor := range map[string]bool{"": true, "50": false} {
		t.Setenv("GOGC", gogc)
		end := collectLessOften()
		with := liveHeap()
		end()
		held := with - liveHeap()
		if (held > heapFloor/2) != wantFloor {
			t.Errorf("with GOGC=%s it held %d bytes", gogc, held)
		}
	}
}
