package main

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A sample is the times that something took, in any order.
type sample []time.Duration

// quantile returns the shortest time that the share of the sample does not exceed.
func (s sample) quantile(share float64) time.Duration {
	sorted := slices.Sorted(slices.Values(s))
	rank := int(math.Ceil(share * float64(len(s))))
	return sorted[rank-1]
}

func (s sample) median() time.Duration { return s.quantile(0.5) }
func (s sample) p99() time.Duration    { return s.quantile(0.99) }
func (s sample) worst() time.Duration  { return slices.Max(s) }

func (s sample) mean() time.Duration {
	var sum time.Duration
	for _, d := range s {
		sum += d
	}
	return sum / time.Duration(len(s))
}

func geometricMean(values []float64) float64 {
	var sumOfLogs float64
	for _, value := range values {
		sumOfLogs += math.Log(value)
	}
	return math.Exp(sumOfLogs / float64(len(values)))
}

func timeOnce(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}

// timeEach does the work so many times in a row.
func timeEach(count int, work func()) sample {
	var times sample
	for range count {
		times = append(times, timeOnce(work))
	}
	return times
}

// inTurns times each contender so many times in a row, for so many rounds, so that a noisy minute falls on all alike.
// It returns a sample for each.
func inTurns(rounds, each int, contenders ...func()) []sample {
	samples := make([]sample, len(contenders))
	for range rounds {
		for i, contender := range contenders {
			samples[i] = append(samples[i], timeEach(each, contender)...)
		}
	}
	return samples
}

// concurrently has so many goroutines share so many calls. Each call gets its goroutine's number and its own.
func concurrently(goroutines, calls int, call func(goroutine, index int)) {
	var started atomic.Int64
	var all sync.WaitGroup
	for goroutine := range goroutines {
		all.Go(func() {
			for {
				index := int(started.Add(1)) - 1
				if index >= calls {
					return
				}
				call(goroutine, index)
			}
		})
	}
	all.Wait()
}
