//go:build soak

package soak

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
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

// A footprint is how much a server holds of each resource.
type footprint map[string]int

const (
	liveHeap       = "live heap, KiB"
	otherMemory    = "other memory, KiB"
	mappingCount   = "mappings"
	descriptors    = "descriptors"
	goroutines     = "goroutines"
	containerCount = "containers"
	stagingFiles   = "staging files"
)

// allowedGrowth is for what comes and goes at rest: memories that are kept for the next run, and up to six idle
// connections to Docker, each with two goroutines.
var allowedGrowth = footprint{
	liveHeap:       1024,
	otherMemory:    16 << 10,
	mappingCount:   24,
	descriptors:    6,
	goroutines:     12,
	containerCount: 0,
	stagingFiles:   0,
}

var resources = slices.Sorted(maps.Keys(allowedGrowth))

// leaksSince names each resource that has grown by more than is allowed.
func (f footprint) leaksSince(before footprint) error {
	var errs []error
	for _, name := range resources {
		if f[name] > before[name]+allowedGrowth[name] {
			errs = append(errs, fmt.Errorf("%s went from %d to %d", name, before[name], f[name]))
		}
	}
	return errors.Join(errs...)
}

// procPath is that of one of the server's files in /proc.
func (d *deployment) procPath(name string) string {
	return fmt.Sprintf("/proc/%d/%s", d.server.Process.Pid, name)
}

func (d *deployment) readProc(name string) string {
	d.t.Helper()
	text, err := os.ReadFile(d.procPath(name))
	d.must(err)
	return string(text)
}

// sumByName reads lines that have a name and then a number, and adds up the numbers of each name.
func sumByName(text string) map[string]float64 {
	sums := map[string]float64{}
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 1 {
			number, _ := strconv.ParseFloat(words[1], 64) // Other lines count as zero.
			sums[words[0]] += number
		}
	}
	return sums
}

func (d *deployment) metric(name string) float64 {
	d.t.Helper()
	text, err := d.send(d.t.Context(), "GET /metrics", nil, anyReply)
	d.must(err)
	return sumByName(string(text))[name]
}

// containers returns the deployment's own, going by the folder that each has mounted.
func (d *deployment) containers() []container.Summary {
	if !d.hasDocker() {
		return nil
	}
	daemon, err := docker.Connect(context.Background(), d.dockerHost)
	d.must(err)
	defer daemon.Close()
	all, err := daemon.ContainerList(context.Background(), container.ListOptions{All: true})
	d.must(err)
	return slices.DeleteFunc(all, func(c container.Summary) bool {
		return len(c.Mounts) == 0 || !strings.HasPrefix(c.Mounts[0].Source, d.runtimeDir+"/")
	})
}

// idleContainers is how many a server at rest has.
func (d *deployment) idleContainers() int {
	if d.hasDocker() {
		return poolSize
	}
	return 0
}

// mappings counts them, and the memory in those that are neither a file's nor the Go heap's. The heap is left out
// because its free pages go back to the kernel only in Go's own time.
func (d *deployment) mappings() (count, kibibytes int) {
	// Go puts its heap below this address, and the kernel puts what it maps above.
	heapEnd := uint64(1 << 47)
	if runtime.GOARCH == "amd64" {
		heapEnd /= 2
	}

	var mappingStart uint64
	for line := range strings.Lines(d.readProc("smaps")) {
		firstWord, _, _ := strings.Cut(line, " ")
		from, _, startsMapping := strings.Cut(firstWord, "-")
		switch {
		case startsMapping:
			mappingStart, _ = strconv.ParseUint(from, 16, 64)
			count++
		case firstWord == "Anonymous:" && mappingStart > heapEnd:
			kibibytes += int(sumByName(line)[firstWord])
		}
	}
	return count, kibibytes
}

// liveHeapKiB cannot ask the server to collect its garbage, so it sends small runs until there have been three
// collections. That also empties each sync.Pool.
func (l *load) liveHeapKiB() int {
	const collections = "go_gc_duration_seconds_count"
	least := math.MaxInt
	for range 3 {
		before := l.metric(collections)
		for l.metric(collections) == before {
			for range 10 {
				l.must(l.do("good/a print"))
			}
		}
		// The collector's next goal is twice what was live.
		live := int(l.metric("go_memstats_next_gc_bytes")) / 2
		least = min(least, live>>10)
	}
	return least
}

// measure is for a server that has no other clients.
func (l *load) measure() footprint {
	l.t.Helper()
	heap := l.liveHeapKiB()
	l.client.CloseIdleConnections()
	l.until(func() error {
		if ready := l.metric("mayfly_pool_ready"); l.hasDocker() && ready != poolSize {
			return fmt.Errorf("the pool has %v containers ready", ready)
		}
		return nil
	})

	f := footprint{liveHeap: heap, goroutines: int(l.metric("go_goroutines")), containerCount: len(l.containers())}
	open, err := os.ReadDir(l.procPath("fd"))
	l.must(err)
	f[descriptors] = len(open)
	staged, _ := os.ReadDir(filepath.Join(l.runtimeDir, "staging")) // It is not there without Docker.
	f[stagingFiles] = len(staged)
	f[mappingCount], f[otherMemory] = l.mappings()
	return f
}

// measureAtRest waits until no container is on its way out.
func (l *load) measureAtRest() footprint {
	l.t.Helper()
	var f footprint
	l.until(func() error {
		f = l.measure()
		if f[containerCount] != l.idleContainers() {
			return fmt.Errorf("there are %d containers", f[containerCount])
		}
		return nil
	})
	return f
}

// findLeaks gives the server some time to hold no more than it did before. It also returns the last footprint.
func (l *load) findLeaks(before footprint, within time.Duration) (footprint, error) {
	l.t.Helper()
	var after footprint
	err := retry(within, func() error {
		after = l.measure()
		return after.leaksSince(before)
	})
	return after, err
}
