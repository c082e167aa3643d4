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
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/docker/docker/api/types/container"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/container/docker"
)

// A footprint is how much a server and its children hold of each resource.
type footprint map[string]int

const (
	liveHeap       = "live heap, KiB"
	otherMemory    = "other memory, KiB"
	mappingCount   = "mappings"
	descriptors    = "descriptors"
	localSockets   = "local sockets"
	memoryFiles    = "files in memory"
	goroutines     = "goroutines"
	containerCount = "containers"
	stagingFiles   = "staging files"
)

// allowedGrowth is for what comes and goes at rest, such as the buffers of idle sockets, and idle connections to
// Docker, each with two goroutines.
var allowedGrowth = footprint{
	liveHeap:       4 << 10,
	otherMemory:    16 << 10,
	mappingCount:   24,
	descriptors:    6,
	localSockets:   6,
	memoryFiles:    16,
	goroutines:     12,
	containerCount: 0,
	stagingFiles:   0,
}

var serverResources = slices.Sorted(maps.Keys(allowedGrowth))

// resources returns the names of all that is measured.
func (d *deployment) resources() []string {
	return slices.Concat(serverResources, d.childResources())
}

// The server keeps the notebooks' latest states decoded, up to a number. Each of this test's takes about 5 KiB.
const (
	cachedStates   = 4096
	cachedStateKiB = 5
)

// allowance is how much a resource may grow.
func (d *deployment) allowance(name string) int {
	if _, resource, isChilds := strings.Cut(name, childSeparator); isChilds {
		return allowedChildGrowth[resource]
	}
	if name == localSockets {
		return allowedGrowth[name] + (idleSockets-1)*keyCount*len(d.runtimes)
	}
	if name == liveHeap {
		return allowedGrowth[name] + cachedStateKiB*min(d.steps, cachedStates)
	}
	return allowedGrowth[name]
}

// compare names each of the resources that has grown by more than is allowed.
func (d *deployment) compare(before, after footprint, resources []string) error {
	var errs []error
	for _, name := range resources {
		if after[name] > before[name]+d.allowance(name) {
			errs = append(errs, fmt.Errorf("[%s] went from %d to %d", name, before[name], after[name]))
		}
	}
	return errors.Join(errs...)
}

func (f footprint) allDescriptors() int {
	return f[descriptors] + f[localSockets] + f[memoryFiles]
}

// summary has the main figures on one line.
func (f footprint) summary() string {
	text := fmt.Sprintf("heap %.1f MiB, other %.1f MiB, %d mappings, %d descriptors, %d goroutines, %d children",
		float64(f[liveHeap])/1024, float64(f[otherMemory])/1024, f[mappingCount],
		f.allDescriptors(), f[goroutines], f[childCount])
	for _, runtime := range []string{baseRuntime, dataRuntime, scienceRuntime} {
		if kibibytes := f[ofChild(runtime, privateMemory)]; kibibytes > 0 {
			text += fmt.Sprintf("; %s %d MiB", runtime, kibibytes>>10)
		}
	}
	return text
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
	text, err := d.send(d.t.Context(), operator, "GET /metrics", nil, anyReply)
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

// liveHeapKiB cannot ask the server to collect its garbage, so it sends runs that make some until there have been
// three collections. That also empties each sync.Pool.
func (l *load) liveHeapKiB() int {
	const collections = "go_gc_duration_seconds_count"
	wasteful := mayfly.Request{Code: "pass", Stdin: strings.Repeat("x", 64<<10), User: operator}
	least := math.MaxInt
	for range 3 {
		before := l.metric(collections)
		for l.metric(collections) == before {
			for range 10 {
				_, err := l.run(l.t.Context(), wasteful, "")
				l.must(err)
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
	l.fillChildren()
	l.client.CloseIdleConnections()
	l.until(func() error {
		if ready := l.metric("mayfly_pool_ready"); l.hasDocker() && ready != poolSize {
			return fmt.Errorf("the pool has %v containers ready", ready)
		}
		return nil
	})

	f := footprint{liveHeap: heap, goroutines: int(l.metric("go_goroutines")), containerCount: len(l.containers())}
	staged, _ := os.ReadDir(filepath.Join(l.runtimeDir, "staging")) // It is not there without Docker.
	f[stagingFiles] = len(staged)

	server := procOf(l.server.Process.Pid)
	var err error
	f[mappingCount], f[otherMemory], err = server.mappings()
	l.must(err)
	open, err := server.descriptors()
	l.must(err)
	maps.Copy(f, open)
	maps.Copy(f, l.measureChildren())
	return f
}

// measureAtRest waits until no container or child is on its way out.
func (l *load) measureAtRest() footprint {
	l.t.Helper()
	var f footprint
	l.until(func() error {
		f = l.measure()
		if f[containerCount] != l.idleContainers() {
			return fmt.Errorf("there are %d containers", f[containerCount])
		}
		if f[childCount] != l.childrenAtRest() || f[zombieCount] > 0 {
			return fmt.Errorf("there are %d children and %d zombies", f[childCount], f[zombieCount])
		}
		return nil
	})
	return f
}

// findLeaks gives the server some time to hold no more than it did before. It also returns the last footprint.
func (l *load) findLeaks(before footprint, resources []string, within time.Duration) (footprint, error) {
	l.t.Helper()
	var after footprint
	err := retry(within, func() error {
		after = l.measure()
		return l.compare(before, after, resources)
	})
	return after, err
}
