//go:build soak

package soak

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/docker/docker/api/types/container"

	"github.com/mayfly-sandbox/mayfly/internal/container/docker"
)

// A reading is what a server holds, by the names in slack.
type reading map[string]int

const (
	heap       = "live heap, KiB"
	otherPages = "other memory, KiB"
)

// slack is for what comes and goes at rest: memories that are kept for the next run, and
// up to six idle connections to Docker, each with two goroutines.
var slack = reading{heap: 1024, otherPages: 16 << 10, "mappings": 24, "descriptors": 6, "goroutines": 12, "containers": 0, "staging files": 0}

// exceeds names each figure that has grown by more than its slack.
func (r reading) exceeds(before reading) error {
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(slack)) {
		if r[name] > before[name]+slack[name] {
			errs = append(errs, fmt.Errorf("%s went from %d to %d", name, before[name], r[name]))
		}
	}
	return errors.Join(errs...)
}

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) proc(name string) string {
	return fmt.Sprintf("/proc/%d/%s", s.server.Process.Pid, name)
}

// figures returns the numbers in lines that start with a name, added up by name.
func figures(text []byte) map[string]float64 {
	sums := map[string]float64{}
	for line := range strings.Lines(string(text)) {
		if words := strings.Fields(line); len(words) > 1 {
			n, _ := strconv.ParseFloat(words[1], 64)
			sums[words[0]] += n
		}
	}
	return sums
}

func (s *site) metrics() map[string]float64 {
	text, err := s.send(s.t.Context(), "GET /metrics", nil, "")
	s.must(err)
	return figures(text)
}

// containers are the site's own, going by the folder that each has mounted.
func (s *site) containers() []container.Summary {
	if !s.hasDocker() {
		return nil
	}
	daemon, err := docker.Connect(context.Background(), s.docker)
	s.must(err)
	defer daemon.Close()
	all, err := daemon.ContainerList(context.Background(), container.ListOptions{All: true})
	s.must(err)
	return slices.DeleteFunc(all, func(c container.Summary) bool {
		return len(c.Mounts) == 0 || !strings.HasPrefix(c.Mounts[0].Source, s.runtime+"/")
	})
}

// read is for a server with no load. It has no way to ask for a collection of garbage, so
// it sends small runs until there have been three, which also empties each sync.Pool.
func (l *load) read() reading {
	l.t.Helper()
	const collections = "go_gc_duration_seconds_count"
	live := 1 << 40
	for range 3 {
		for before := l.metrics()[collections]; l.metrics()[collections] == before; {
			for range 10 {
				l.must(l.named("good/a print").do(l.t.Context(), l))
			}
		}
		live = min(live, int(l.metrics()["go_memstats_next_gc_bytes"])/2>>10) // the goal is twice what was live
	}
	l.client.CloseIdleConnections()
	l.until(func() error {
		if ready := l.metrics()["mayfly_pool_ready"]; l.hasDocker() && ready != pool {
			return fmt.Errorf("the pool has %v containers ready", ready)
		}
		return nil
	})
	r := reading{heap: live, "goroutines": int(l.metrics()["go_goroutines"]), "containers": len(l.containers())}
	descriptors, err := os.ReadDir(l.proc("fd"))
	l.must(err)
	staged, _ := os.ReadDir(filepath.Join(l.runtime, "staging")) // it may not be there
	r["descriptors"], r["staging files"] = len(descriptors), len(staged)
	r["mappings"], r[otherPages] = l.mappings()
	return r
}

// mappings counts them, and the memory in those that are neither a file's nor the Go
// heap's. The heap's free pages go back to the kernel only in Go's own time.
func (s *site) mappings() (count, kibibytes int) {
	text, err := os.ReadFile(s.proc("smaps"))
	s.must(err)
	arenas := uint64(1 << 47) // Go puts its heap below, and the kernel what it maps above
	if runtime.GOARCH == "amd64" {
		arenas /= 2
	}
	var start uint64
	for line := range strings.Lines(string(text)) {
		first, _, _ := strings.Cut(line, " ")
		if from, _, isMapping := strings.Cut(first, "-"); isMapping {
			start, _ = strconv.ParseUint(from, 16, 64)
			count++
		} else if first == "Anonymous:" && start > arenas {
			kibibytes += int(figures([]byte(line))[first])
		}
	}
	return count, kibibytes
}

// warmUp does every task, so that what is made on first use has been, and takes a reading.
func (l *load) warmUp() reading {
	l.t.Helper()
	l.deal(l.tasks, len(l.tasks))
	l.deal(deck(slices.DeleteFunc(slices.Clone(l.tasks), func(t task) bool { return t.kind == inContainer })), 1000)
	l.must(l.err())
	return l.atRest()
}

// atRest waits until no container is on its way out.
func (l *load) atRest() (r reading) {
	l.t.Helper()
	l.until(func() error {
		if r = l.read(); l.hasDocker() && r["containers"] != pool {
			return fmt.Errorf("there are %d containers", r["containers"])
		}
		return nil
	})
	return r
}

// leaks gives the server some time to hold no more than it did before.
func (l *load) leaks(before reading, within time.Duration) (after reading, err error) {
	l.t.Helper()
	for began := time.Now(); ; time.Sleep(100 * time.Millisecond) {
		after = l.read()
		if err = after.exceeds(before); err == nil || time.Since(began) > within {
			return after, err
		}
	}
}
