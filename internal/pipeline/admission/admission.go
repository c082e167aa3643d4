// Package admission decides when a run may work. Wasm and containers each have a lane, with its own workers, memory
// and queue, so that slow containers never hold up wasm.
package admission

import (
	"cmp"
	"runtime"
	"time"
)

// remoteWorkers is the default for containers on other machines, which this one's cores do not bound.
const remoteWorkers = 64

// Options size the lanes. The first five are the [serve] settings of the same names.
type Options struct {
	Workers          int
	ContainerWorkers int
	Memory           int64
	Queue            int
	QueueTimeout     time.Duration

	// RunMemory is the most that one run may have.
	RunMemory int64

	// WasmOnly gives wasm all of Memory. Otherwise each lane has half.
	WasmOnly bool

	// RemoteMemory, unless it is 0, means that containers are on other machines. It is what a run in one of them
	// counts for on this machine.
	RemoteMemory int64
}

// Lanes are the queues of one machine. They are safe for concurrent use.
type Lanes struct {
	wasm      *gate
	container *gate

	runMemory       int64
	containerMemory int64
}

// New returns empty lanes.
func New(options Options) *Lanes {
	memory := options.Memory
	if memory == 0 {
		memory = machineMemory() / 4 * 3
	}
	if !options.WasmOnly {
		memory /= 2
	}
	containerWorkers := options.ContainerWorkers
	if options.RemoteMemory > 0 {
		containerWorkers = cmp.Or(containerWorkers, remoteWorkers)
	}

	newLane := func(workers int) *gate {
		return &gate{
			workers:      cmp.Or(workers, runtime.GOMAXPROCS(0)),
			memory:       memory,
			queueLength:  options.Queue,
			queueTimeout: options.QueueTimeout,
			shares:       map[party]*share{},
		}
	}
	return &Lanes{
		wasm:            newLane(options.Workers),
		container:       newLane(containerWorkers),
		runMemory:       options.RunMemory,
		containerMemory: cmp.Or(options.RemoteMemory, options.RunMemory),
	}
}

// A Load is how busy a lane is.
type Load struct {
	Running int
	Waiting int
}

// Load reports on both lanes.
func (l *Lanes) Load() (wasm, container Load) {
	return l.wasm.load(), l.container.load()
}
