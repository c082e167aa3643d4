//go:build soak

package soak

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

var runs = flag.Int("runs", 0, "how many mixed runs (default 200,000, or 5,000 with -short)")

// size picks a number for the short form, or the full one.
func size(short, full int) int {
	if testing.Short() {
		return short
	}
	return full
}

// anyDocker is the project's own Docker if that is up. Only CI insists on it.
func anyDocker(t *testing.T) string {
	host, _ := testenv.Script("host")
	if _, err := os.Stat(strings.TrimPrefix(host, "unix://")); os.Getenv("CI") == "" && (err != nil || os.Geteuid() != 0) {
		t.Log(`SKIPPED: containers, which need root and the Docker from "make gvisor-up"`)
		return testenv.NoDocker
	}
	return testenv.Docker(t)
}

func TestMixedRuns(t *testing.T) {
	count := *runs
	if count == 0 {
		count = size(5000, 200_000)
	}
	l := newLoad(newSite(t, anyDocker(t)).start())
	before := l.warmUp()
	clear(l.done)
	l.hostile, l.hungUp = 0, 0

	began := time.Now()
	l.deal(deck(l.tasks), count)
	l.must(l.err())
	t.Logf("%d runs in %v, %d of them hostile: %v", count, time.Since(began).Round(time.Second), l.hostile, l.tally())
	cancelled := len(list[record](l.site, "audit", "--status", "cancelled", "--since", began.Format(time.RFC3339)))
	if t.Logf("%d more were hung up on, %d of them after they had been admitted", l.hungUp, cancelled); cancelled == 0 {
		t.Error("no run was cancelled")
	}

	after, err := l.leaks(before, patience)
	table := "before and after:"
	for _, name := range slices.Sorted(maps.Keys(slack)) {
		table += fmt.Sprintf("\n%-20s %8d %8d", name, before[name], after[name])
	}
	t.Log(table)
	l.must(err)
	status, err := os.ReadFile(l.proc("status"))
	l.must(err)
	t.Logf("the server took %.0f s of processor time, and %.0f MiB at its peak", l.metrics()["process_cpu_seconds_total"], figures(status)["VmHWM:"]/1024)
	l.conclude()
	l.stop()
	if left := l.containers(); len(left) > 0 {
		t.Errorf("%d containers outlived the server", len(left))
	}
}
