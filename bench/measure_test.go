package main

import (
	"slices"
	"sync/atomic"
	"testing"
	"time"
)

func TestQuantiles(t *testing.T) {
	var times sample
	for i := 200; i > 0; i-- {
		times = append(times, time.Duration(i))
	}
	got := []time.Duration{times.median(), times.p99(), times.worst(), times.mean()}
	want := []time.Duration{100, 198, 200, 100}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestContendersTakeTurns(t *testing.T) {
	order := ""
	samples := inTurns(2, 2, func() { order += "a" }, func() { order += "b" })
	if order != "aabbaabb" || len(samples[0]) != 4 || len(samples[1]) != 4 {
		t.Errorf("they ran as %s, and gave %v", order, samples)
	}
}

func TestConcurrentlyMakesEachCallOnce(t *testing.T) {
	var calls [100]atomic.Int32
	concurrently(8, len(calls), func(_, index int) { calls[index].Add(1) })
	for i := range calls {
		if count := calls[i].Load(); count != 1 {
			t.Errorf("call %d was made %d times", i, count)
		}
	}
}
