package main

import (
	"math"
	"slices"
)

// An estimate is the median of some ratios, with an interval that holds the true median 95 times in 100.
type estimate struct {
	median float64
	// With fewer than six ratios there is no such interval, and these are zero and infinity.
	low  float64
	high float64
}

// estimateRatio uses only the order of the ratios, so a few turns that something else disturbed do not move it.
func estimateRatio(ratios []float64) estimate {
	sorted := slices.Sorted(slices.Values(ratios))
	n := len(sorted)
	median := math.Sqrt(sorted[(n-1)/2] * sorted[n/2])

	rank := intervalRank(n)
	if rank == 0 {
		return estimate{median: median, low: 0, high: math.Inf(1)}
	}
	return estimate{median: median, low: sorted[rank-1], high: sorted[n-rank]}
}

// intervalRank returns the largest k for which the kth lowest and the kth highest of n values bound their true median
// with 95% confidence. Each value falls below that median as a fair coin falls heads. This is the sign test.
func intervalRank(n int) int {
	const eachTail = 0.025
	chance := 0.0
	for k := 0; ; k++ {
		chance += chanceOfHeads(k, n)
		if chance > eachTail {
			return k
		}
	}
}

// chanceOfHeads is that of exactly k heads in n tosses. It works in logarithms, since n may be in the thousands.
func chanceOfHeads(k, n int) float64 {
	return math.Exp(logFactorial(n) - logFactorial(k) - logFactorial(n-k) - float64(n)*math.Ln2)
}

func logFactorial(n int) float64 {
	value, _ := math.Lgamma(float64(n + 1))
	return value
}

// tolerance is the ratio of times above which this tree counts as slower than the release.
const tolerance = 1.05

// verdict says on which side of the tolerance the whole interval lies.
func (e estimate) verdict() string {
	switch {
	case e.low > tolerance:
		return "**over 5% slower**"
	case e.high < 1/tolerance:
		return "over 5% faster"
	case e.high <= tolerance:
		return "no more than 5% slower"
	default:
		return "too noisy to tell"
	}
}
