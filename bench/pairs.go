package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"time"
)

// A version is one build of the command, with its settings.
type version struct {
	binary string
	env    []string
}

// withNewStore gives a session a store of its own.
func (v version) withNewStore() version {
	store := must(os.MkdirTemp(scratch, "store-"))
	v.env = slices.Concat(v.env, []string{"MAYFLY_STORE_DIR=" + store})
	return v
}

// A session is a version that is ready to do a workload.
type session struct {
	// turn does the work that is timed, and checks its answers.
	turn func()
	// settle, if set, waits for what a turn left going on in the background, and prepares the next.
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

// A comparison is of a candidate's time with a reference's.
type comparison struct {
	reference version
	candidate version
}

// measure shares the time among the workloads that -workloads picks, and reports each as it ends.
func (c comparison) measure(workloads []workload, total time.Duration, report func(workload, *pairs)) {
	chosen := must(regexp.Compile(*onlyWorkloads))
	workloads = slices.DeleteFunc(workloads, func(w workload) bool { return !chosen.MatchString(w.name) })
	totalWeight := 0
	for _, w := range workloads {
		totalWeight += w.weight
	}

	// The deadlines count from the start, so a workload that overruns takes the time from the next.
	deadline := time.Now()
	for _, w := range workloads {
		deadline = deadline.Add(total * time.Duration(w.weight) / time.Duration(totalWeight))
		report(w, c.measureWorkload(w, deadline))
	}
}

func (c comparison) measureWorkload(w workload, deadline time.Time) *pairs {
	measured := new(pairs)
	for sessionsLeft := w.restarts + 1; sessionsLeft > 0; sessionsLeft-- {
		share := time.Until(deadline) / time.Duration(sessionsLeft)
		c.collect(measured, w, time.Now().Add(share))
		if time.Now().After(deadline) {
			break
		}
	}
	return measured
}

// collect starts a session of each version, and adds pairs until the deadline. It adds at least one.
func (c comparison) collect(p *pairs, w workload, deadline time.Time) {
	reference := w.start(c.reference.withNewStore())
	defer reference.close()
	candidate := w.start(c.candidate.withNewStore())
	defer candidate.close()

	// The first turn loads runtimes and fills caches.
	reference.timeTurn()
	candidate.timeTurn()

	for {
		// The versions go first in turn, since going second may be a help or a hindrance.
		if len(p.reference)%2 == 0 {
			p.reference = append(p.reference, reference.timeTurn())
			p.candidate = append(p.candidate, candidate.timeTurn())
		} else {
			p.candidate = append(p.candidate, candidate.timeTurn())
			p.reference = append(p.reference, reference.timeTurn())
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

// pairs are the times of turns that followed each other at once, so that a noisy moment fell on both versions.
type pairs struct {
	reference sample
	candidate sample
}

func (p *pairs) estimate() estimate {
	var ratios []float64
	for i := range p.reference {
		ratios = append(ratios, float64(p.candidate[i])/float64(p.reference[i]))
	}
	return estimateRatio(ratios)
}

// cells are the workload's name, each version's time for one run, their ratio, its interval, and the number of pairs.
func (p *pairs) cells(w workload) []string {
	runs := time.Duration(w.runs)
	e := p.estimate()
	interval := "too few pairs"
	if e.low > 0 {
		interval = fmt.Sprintf("%.3f to %.3f", e.low, e.high)
	}
	return []string{
		w.name, ms(p.reference.median() / runs), ms(p.candidate.median() / runs),
		fmt.Sprintf("%.3f×", e.median), interval, fmt.Sprint(len(p.reference)),
	}
}
