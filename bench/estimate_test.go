package main

import (
	"math"
	"slices"
	"testing"
)

// The ranks are those of the published tables for a median's confidence interval.
func TestIntervalRank(t *testing.T) {
	for n, want := range map[int]int{1: 0, 5: 0, 6: 1, 8: 1, 9: 2, 20: 6, 100: 40, 1000: 469} {
		if got := intervalRank(n); got != want {
			t.Errorf("of %d values: got %d, want %d", n, got, want)
		}
	}
}

func TestEstimateIgnoresAnOutlier(t *testing.T) {
	got := estimateRatio([]float64{1.04, 30, 0.97, 1, 1.01, 0.98, 1.02, 0.99, 1.03})
	want := estimate{median: 1.01, low: 0.98, high: 1.04}
	if math.Abs(got.median-want.median) > 1e-9 || got.low != want.low || got.high != want.high {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestVerdict(t *testing.T) {
	for _, c := range []struct {
		ratios []float64
		want   string
	}{
		{ratios: slices.Repeat([]float64{1.06, 1.2}, 5), want: "**over 5% slower**"},
		{ratios: slices.Repeat([]float64{0.8, 0.9}, 5), want: "over 5% faster"},
		{ratios: slices.Repeat([]float64{0.9, 1.04}, 5), want: "no more than 5% slower"},
		{ratios: slices.Repeat([]float64{1, 1.1}, 5), want: "too noisy to tell"},
		{ratios: []float64{1, 1, 1}, want: "too noisy to tell"},
	} {
		if got := estimateRatio(c.ratios).verdict(); got != c.want {
			t.Errorf("%v: got %q, want %q", c.ratios, got, c.want)
		}
	}
}
