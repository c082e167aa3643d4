package wasm

import (
	"context"
	"fmt"
	"runtime"

	"github.com/tetratelabs/wazero/api"
)

// Wiping a used memory and making a new instance on it would be a third of a small run. So that is done between runs,
// on another core. When no core is free, the next run does it for itself, which costs far less than a new mapping.

// A sandbox is a new instance on a memory that is equal to the snapshot. It is given to one run.
type sandbox struct {
	module api.Module
	memory *memory
}

// spares are what a snapshot's runs have left for later ones. The zero value keeps nothing.
type spares struct {
	used  chan *memory // each still has all that its run wrote
	ready chan sandbox
}

func newSpares() spares {
	// There is one for each core to run in, and one to be wiped meanwhile.
	most := runtime.GOMAXPROCS(0) + 1
	return spares{used: make(chan *memory, most), ready: make(chan sandbox, most)}
}

// takeSandbox returns one whose memory can grow to the limit. The caller passes it to recycle or discards it.
func (e *Engine) takeSandbox(start *snapshot, limit int) (sandbox, error) {
	spare, ok := e.takeSpare(start)
	if ok && limit <= len(spare.memory.reserved) {
		spare.memory.limit = limit
		return spare, nil
	}
	if ok {
		spare.discard()
	}

	memory, err := start.restore(limit)
	if err != nil {
		return sandbox{}, fmt.Errorf("making memory for a run: %w", err)
	}
	return e.newSandbox(start, memory)
}

func (e *Engine) takeSpare(start *snapshot) (sandbox, bool) {
	select {
	case spare := <-start.spares.ready:
		return spare, true
	default:
		return e.renewUsed(start)
	}
}

// renewUsed makes a sandbox from a used memory, if there is one that can be wiped.
func (e *Engine) renewUsed(start *snapshot) (sandbox, bool) {
	var used *memory
	select {
	case used = <-start.spares.used:
	default:
		return sandbox{}, false
	}
	if !start.wipe(used) {
		e.background.Go(used.unmap)
		return sandbox{}, false
	}
	renewed, err := e.newSandbox(start, &memory{reserved: used.reserved, limit: len(used.reserved)})
	return renewed, err == nil
}

// newSandbox takes a memory that is equal to the snapshot, and unmaps it if it fails.
func (e *Engine) newSandbox(start *snapshot, m *memory) (sandbox, error) {
	module, err := e.newInstance(context.Background(), m)
	if err != nil {
		m.unmap()
		return sandbox{}, err
	}
	// The instance starts at the module's first size, and the snapshot had grown past that.
	module.Memory().Grow(uint32(start.size-m.size) / pageSize)
	return sandbox{module: module, memory: m}, nil
}

// recycle ends a sandbox's instance, and keeps its memory if it can. No result waits for the memory, since unmapping a
// big one takes tens of milliseconds.
func (e *Engine) recycle(start *snapshot, used sandbox) {
	used.closeInstance()
	select {
	case start.spares.used <- used.memory:
		e.background.Go(func() { e.prepareSpare(start) })
	default:
		e.background.Go(used.memory.unmap)
	}
}

func (e *Engine) prepareSpare(start *snapshot) {
	spare, ok := e.renewUsed(start)
	if !ok {
		return
	}
	select {
	case start.spares.ready <- spare:
	default:
		spare.discard()
	}
}

func (s sandbox) closeInstance() {
	_ = s.module.Close(context.Background()) // It fails only to close files, and wazero has none of the guest's.
}

func (s sandbox) discard() {
	s.closeInstance()
	s.memory.unmap()
}

// discard must not be called while a run or a wipe is in progress.
func (s spares) discard() {
	for len(s.used) > 0 {
		(<-s.used).unmap()
	}
	for len(s.ready) > 0 {
		(<-s.ready).discard()
	}
}
