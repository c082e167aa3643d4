//go:build soak

package soak

import (
	"cmp"
	"flag"
	"fmt"
	"testing"
	"time"
)

var runs = flag.Int("runs", 0, "how many mixed runs (default 200,000, or 5,000 with -short)")

// After a long mix of good and hostile runs, the server has lost nothing and holds no more than it did.
func TestMixedRuns(t *testing.T) {
	count := cmp.Or(*runs, size(5000, 200_000))
	l := startLoad(newDeployment(t, optionalDocker(t)))
	l.warmUp()
	before := l.measureAtRest()
	l.resetCounts()

	began := time.Now()
	l.performMany(weightedMix(l.tasks), count)
	l.must(l.err())
	done := l.currentCounts()
	took := time.Since(began).Round(time.Second)
	t.Logf("%d runs in %v, %d of them hostile: %v", count, took, done.hostile, done.byKind)

	cancelled := l.auditTrail("--status", "cancelled", "--since", began.Format(time.RFC3339))
	t.Logf("%d more were hung up on, %d of them after they had been admitted", done.hungUp, len(cancelled))
	if len(cancelled) == 0 {
		t.Error("no run was cancelled")
	}

	after, err := l.findLeaks(before, waitLimit)
	t.Log(footprintTable(before, after))
	l.must(err)
	peakMiB := sumByName(l.readProc("status"))["VmHWM:"] / 1024
	t.Logf("the server took %.0f s of processor time, and %.0f MiB at its peak",
		l.metric("process_cpu_seconds_total"), peakMiB)

	l.finalCheck()
	l.stop()
	if left := l.containers(); len(left) > 0 {
		t.Errorf("%d containers outlived the server", len(left))
	}
}

// warmUp does every task, so that what the server makes on first use is not taken for a leak.
func (l *load) warmUp() {
	l.t.Helper()
	l.performMany(l.tasks, len(l.tasks))
	l.performMany(weightedMix(withoutKind(l.tasks, containerRuns)), 1000)
	l.must(l.err())
}

func footprintTable(before, after footprint) string {
	table := "before and after:"
	for _, name := range resources {
		table += fmt.Sprintf("\n%-20s %8d %8d", name, before[name], after[name])
	}
	return table
}
