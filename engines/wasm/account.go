package wasm

import (
	"errors"
	"reflect"

	"github.com/tetratelabs/wazero/api"

	"github.com/mayfly-sandbox/mayfly/engines"
)

// A job's memory limit covers the guest's linear memory, and also what the host holds for it: its files, its displays,
// the stack of its compiled code, and whatever the job's Ask keeps.

var errOverMemoryLimit = errors.New("the run is over its memory limit")

// An account is what a guest's memory is checked against.
type account struct {
	limit int64
	use   *engines.MemoryUse
	stack reflect.Value // the slice in which the compiled code has its frames
}

// keepToLimit makes the guest's memory and files share the job's limit.
func (g *guest) keepToLimit(job engines.Job) {
	g.account = account{limit: job.Limits.Memory, use: job.Memory}
	if job.Memory == nil {
		g.account.use = new(engines.MemoryUse)
	}
	g.memory.fits = g.fits
	g.system.BeforeGrowing(g.stopUnlessFits)
}

// stackOf finds the stack of a call. wazero grows it to as much as 100 MB, and has no other way to say how big it is.
func stackOf(function api.Function) reflect.Value {
	return reflect.Indirect(reflect.ValueOf(function)).FieldByName("stack")
}

// besideMemory returns the bytes that the engine holds for the guest, outside its linear memory.
func (g *guest) besideMemory() int64 {
	held := g.system.WrittenBytes() + g.frames.DisplayBytes()
	if g.account.stack.Kind() == reflect.Slice {
		held += int64(g.account.stack.Len())
	}
	return held
}

func (g *guest) sandboxBytes() int64 { return int64(g.memory.size) + g.besideMemory() }

// fits reports whether the guest may take more bytes.
func (g *guest) fits(more int64) bool {
	return g.sandboxBytes()+g.account.use.Host.Load()+more <= g.account.limit
}

func (g *guest) stopUnlessFits(more int64) {
	if !g.fits(more) {
		panic(errOverMemoryLimit)
	}
}

// heldMemory leaves out the pages that the guest still shares with the snapshot.
func (g *guest) heldMemory(start *snapshot) int64 {
	grown := g.memory.size - start.size
	return int64(start.unsharedBytes(g.memory)+grown) + g.besideMemory()
}
