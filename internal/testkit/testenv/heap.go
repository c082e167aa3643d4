package testenv

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"
)

// CapHeap ends the process if its live heap grows by more than the limit before the test ends. It does
// not merely fail the test, because the code under test might go on to take all of the machine's memory.
//
// The heap is the whole process's, so the test must not be parallel.
func CapHeap(t testing.TB, limit uint64) {
	// The live heap is measured at each collection, so collections are made frequent.
	previous := debug.SetGCPercent(10)
	runtime.GC()
	before := liveHeap()
	check := func() {
		if now := liveHeap(); now > before+limit {
			panic(fmt.Sprintf("%s: the heap grew by %d MiB, past its cap of %d", t.Name(), (now-before)>>20, limit>>20))
		}
	}

	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for t.Context().Err() == nil {
			time.Sleep(time.Millisecond)
			check()
		}
	}()
	t.Cleanup(func() {
		<-ended
		debug.SetGCPercent(previous)
	})
}

func liveHeap() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
