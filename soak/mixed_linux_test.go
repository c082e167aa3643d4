//go:build soak

package soak

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

var (
	runs      = flag.Int("runs", 0, "how many mixed runs (default 1,000,000, or 5,000 with -short)")
	legLength = flag.Int("leg", 50_000, "how many mixed runs there are from one line of figures to the next")
)

// After a long mix of good and hostile runs, during which its children are killed and stopped, the server has lost
// nothing and holds no more than it did.
func TestMixedRuns(t *testing.T) {
	count := cmp.Or(*runs, size(5000, 1_000_000))
	d := newDeployment(t, optionalDocker(t))
	d.env = []string{fmt.Sprint("MAYFLY_WASM_CHILD_RUNS=", size(1000, 10_000))}
	d.addBuiltRuntimes()
	l := startLoad(d)
	l.warmUp()
	before := l.measureAtRest()
	l.resetCounts()

	began := time.Now()
	s := newSaboteur(l)
	t.Logf("at the start: %s", before.summary())
	for done := 0; done < count; {
		leg := min(*legLength, count-done)
		pace := l.timeRuns(leg, func() {
			s.during(func() { l.performMany(weightedMix(l.tasks, leg)) })
		})
		l.must(l.err())
		done += leg

		// The server's own figures take seconds to settle, so they are judged only at the end.
		now, err := l.findLeaks(before, l.childResources(), waitLimit)
		t.Logf("%d runs in %v (%s): %s", done, time.Since(began).Round(time.Second), pace, now.summary())
		l.must(err)
	}
	l.reportRuns(count, began)
	kinds := l.currentCounts().byKind
	d.steps = kinds[notebookSteps] + kinds[kernelCells]
	s.insist()
	t.Log(s)

	after, err := l.findLeaks(before, l.resources(), waitLimit)
	t.Log(l.footprintTable(before, after))
	if err != nil {
		t.Error(err)
	}
	l.checkChildrensEnds(s)
	t.Logf("the server had %d MiB at its peak", procOf(l.server.Process.Pid).status("VmHWM")>>10)

	l.finalCheck()
	l.stop()
	if left := l.containers(); len(left) > 0 {
		t.Errorf("%d containers outlived the server", len(left))
	}
}

// warmUp does every task, so that what the server makes on first use is not taken for a leak.
func (l *load) warmUp() {
	l.t.Helper()
	l.performMany(l.tasks)
	l.performMany(weightedMix(withoutKind(l.tasks, containerRuns), 1000))
	l.must(l.err())
}

// timeRuns does the work, and says how fast its runs went and whose processor time they took.
func (d *deployment) timeRuns(count int, work func()) string {
	used := func() (server, clients time.Duration) {
		var own syscall.Rusage
		d.must(syscall.Getrusage(syscall.RUSAGE_SELF, &own))
		return testenv.ProcessorTime(d.server.Process.Pid), time.Duration(own.Utime.Nano() + own.Stime.Nano())
	}
	each := func(total time.Duration) float64 { return 1000 * total.Seconds() / float64(count) }

	serverBefore, clientsBefore := used()
	began := time.Now()
	work()
	rate := float64(count) / time.Since(began).Seconds()
	server, clients := used()
	return fmt.Sprintf("%.0f a second; each took %.2f ms of the server and its children, and %.2f ms of the clients",
		rate, each(server-serverBefore), each(clients-clientsBefore))
}

func (l *load) reportRuns(count int, began time.Time) {
	l.t.Helper()
	done := l.currentCounts()
	l.t.Logf("of %d runs, these were right, %d of them hostile: %s", count, done.hostile, listCounts(done.byKind))

	cancelled := 0
	l.readAuditTrail(func(auditRecord) { cancelled++ },
		"--status", "cancelled", "--since", began.Format(time.RFC3339))
	l.t.Logf("%d more were hung up on; %d runs were cancelled after they had been admitted", done.hungUp, cancelled)
	if cancelled == 0 {
		l.t.Error("no run was cancelled")
	}
}

func listCounts(counts map[kind]int) string {
	var parts []string
	for _, k := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[k], k))
	}
	return strings.Join(parts, ", ")
}

func (d *deployment) footprintTable(before, after footprint) string {
	table := "before and after, and the growth that is allowed:"
	for _, name := range d.resources() {
		table += fmt.Sprintf("\n%-34s %8d %8d %8d", name, before[name], after[name], d.allowance(name))
	}
	return table
}
