package main

import (
	"fmt"
	"os"
	"strconv"
	"time"
)

// A version is one build of the command, with a store and an image of its own.
type version struct {
	binary string
	env    []string
}

func newVersion(binary, image string) version {
	store := must(os.MkdirTemp(scratch, "store-"))
	return version{binary: binary, env: []string{"MAYFLY_STORE_DIR=" + store, "MAYFLY_GVISOR_IMAGE=" + image}}
}

// A session is a version that is ready to do a workload.
type session struct {
	// turn does the work that is timed, and checks its answers.
	turn func()
	// settle, if set, waits for what a turn left going on in the background.
	settle func()
	// stop, if set, ends the session's process.
	stop func()
}

// A workload is one thing whose speed users feel.
type workload struct {
	name string
	// weight is its share of the section's time. Slow work needs more to collect enough pairs.
	weight int
	// runs is how many a turn has. The table shows the time of one.
	runs int
	// restarts is how often the sessions are started again. Two processes of one binary differ a little in speed,
	// which is noise that more turns would not average out.
	restarts int
	start    func(version) session
}

// pairs are the times of turns that followed each other at once, so that a noisy moment fell on both versions.
type pairs struct {
	released sample
	current  sample
}

func (p *pairs) ratios() []float64 {
	var ratios []float64
	for i := range p.released {
		ratios = append(ratios, float64(p.current[i])/float64(p.released[i]))
	}
	return ratios
}

// benchRelease compares this tree's command with the released one, through what both offer to a user.
func benchRelease() {
	if *releasedBinary == "" {
		paragraph(`SKIPPED: it runs alone, as "make bench ONLY=release".`)
		return
	}
	began := time.Now()
	workloads := releaseWorkloads()
	totalWeight := 0
	for _, w := range workloads {
		totalWeight += w.weight
	}

	// The deadlines count from the start, so a workload that overruns takes the time from the next.
	deadline := began
	header("Time of one run", "Released", "This tree", "Ratio", "95% interval", "Pairs", "Verdict")
	for _, w := range workloads {
		deadline = deadline.Add(*releaseTime * time.Duration(w.weight) / time.Duration(totalWeight))
		reportPairs(w, measureWorkload(w, deadline))
	}
	paragraph("A ratio is this tree's time over the release's, as the median of the pairs. This took %s.",
		time.Since(began).Round(time.Second))
}

func measureWorkload(w workload, deadline time.Time) *pairs {
	measured := new(pairs)
	for sessionsLeft := w.restarts + 1; sessionsLeft > 0; sessionsLeft-- {
		share := time.Until(deadline) / time.Duration(sessionsLeft)
		measured.collect(w, time.Now().Add(share))
		if time.Now().After(deadline) {
			break
		}
	}
	return measured
}

// collect starts a session of each version, and adds pairs until the deadline. It adds at least one.
func (p *pairs) collect(w workload, deadline time.Time) {
	released := w.start(newVersion(*releasedBinary, *releasedImage))
	defer released.close()
	current := w.start(newVersion(currentBinary, defaultImage))
	defer current.close()

	// The first turn loads runtimes and fills caches.
	released.timeTurn()
	current.timeTurn()

	for {
		// The versions go first in turn, since going second may be a help or a hindrance.
		if len(p.released)%2 == 0 {
			p.released = append(p.released, released.timeTurn())
			p.current = append(p.current, current.timeTurn())
		} else {
			p.current = append(p.current, current.timeTurn())
			p.released = append(p.released, released.timeTurn())
		}
		if time.Now().After(deadline) {
			return
		}
	}
}

func (s session) timeTurn() time.Duration {
	took := timeOnce(s.turn)
	if s.settle != nil {
		s.settle()
	}
	return took
}

func (s session) close() {
	if s.stop != nil {
		s.stop()
	}
}

func reportPairs(w workload, measured *pairs) {
	runs := time.Duration(w.runs)
	e := estimateRatio(measured.ratios())
	interval := "too few pairs"
	if e.low > 0 {
		interval = fmt.Sprintf("%.3f to %.3f", e.low, e.high)
	}
	row(w.name, ms(measured.released.median()/runs), ms(measured.current.median()/runs),
		fmt.Sprintf("%.3f×", e.median), interval, strconv.Itoa(len(measured.released)), e.verdict())
}
