package wasm

import (
	"context"
	"errors"
	"runtime"
	"slices"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/mayfly-sandbox/mayfly/internal/guest/frame"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/meter"
	"github.com/mayfly-sandbox/mayfly/wasi"
)

const (
	// ticksPerTurn is how long a guest keeps its thread, about a millisecond. Left to
	// Go's own 10 ms, a few spinning guests would each be late for their deadline.
	ticksPerTurn = 32
	// bulkChunk is the most that is copied or filled between two ticks.
	bulkChunk = 1 << 20
)

var errOutsideMemory = errors.New("out of bounds memory access")

// A hostFunction is one that the guest imports. All of its parameters and results are i32. It ends its
// guest by panicking, which wazero turns into the error of the host's own call.
type hostFunction struct {
	name       string
	parameters int
	results    int
	do         func(g *guest, stack []uint64)
}

// hostModules are all that the guest can call, besides WASI.
var hostModules = map[string][]hostFunction{
	meter.Module: {
		{name: meter.Tick, do: (*guest).tick},
		{name: meter.Copy, parameters: 3, do: (*guest).copy},
		{name: meter.Fill, parameters: 3, do: (*guest).fill},
	},
	"mayfly": {
		{name: "send", parameters: 3, results: 1, do: (*guest).send},
		{name: "receive", parameters: 2, do: (*guest).receive},
	},
}

// instantiateImports offers all that the module imports.
func instantiateImports(ctx context.Context, r wazero.Runtime) error {
	for module, functions := range hostModules {
		builder := r.NewHostModuleBuilder(module)
		for _, f := range functions {
			builder.NewFunctionBuilder().WithGoFunction(f.adapt(), i32s(f.parameters), i32s(f.results)).Export(f.name)
		}
		if _, err := builder.Instantiate(ctx); err != nil {
			return err
		}
	}
	return wasi.Instantiate(ctx, r)
}

// adapt finds the guest in the context, which is all that wazero passes on from the host's own call.
func (f hostFunction) adapt() api.GoFunc {
	return func(ctx context.Context, stack []uint64) { f.do(ctx.Value(guestKey{}).(*guest), stack) }
}

func i32s(count int) []api.ValueType { return slices.Repeat([]api.ValueType{api.ValueTypeI32}, count) }

func (g *guest) stopIfDone() {
	if err := g.ctx.Err(); err != nil {
		panic(err)
	}
}

// tick is also where Go can stop the guest for its garbage collector, which it
// cannot do in compiled code.
func (g *guest) tick([]uint64) {
	g.ticks++
	if g.ticks%ticksPerTurn == 0 {
		g.stopUnlessFits(0)
		runtime.Gosched()
	}
	g.stopIfDone()
}

func (g *guest) bytes(address, size uint64) []byte {
	view, ok := g.module.Memory().Read(uint32(address), uint32(size))
	if !ok {
		panic(errOutsideMemory)
	}
	return view
}

// copy takes a destination, a source and a size.
func (g *guest) copy(args []uint64) {
	to := g.bytes(args[0], args[2])
	from := g.bytes(args[1], args[2])

	// The two may overlap, so a copy to a higher address starts from the end.
	backwards := uint32(args[0]) > uint32(args[1])
	for done := 0; done < len(to); done += bulkChunk {
		size := min(bulkChunk, len(to)-done)
		start := done
		if backwards {
			start = len(to) - done - size
		}
		end := start + size
		copy(to[start:end], from[start:end])
		g.stopIfDone()
	}
}

// fill takes a destination, a byte and a size.
func (g *guest) fill(args []uint64) {
	for part := range slices.Chunk(g.bytes(args[0], args[2]), bulkChunk) {
		part[0] = byte(args[1])
		for filled := 1; filled < len(part); filled *= 2 {
			copy(part[filled:], part[:filled])
		}
		g.stopIfDone()
	}
}

// send takes a frame's kind, and the address and size of its payload. It returns the size of the reply.
func (g *guest) send(args []uint64) {
	payload := g.bytes(args[1], args[2])
	g.account.use.Sandbox.Store(g.sandboxBytes())
	reply, err := g.frames.Accept(g.ctx, frame.Kind(args[0]), payload)
	if err != nil {
		panic(err)
	}
	g.stopIfDone()
	g.reply = reply
	args[0] = uint64(len(reply))
}

// receive takes the address and size of a buffer for the last reply.
func (g *guest) receive(args []uint64) {
	copy(g.bytes(args[0], args[1]), g.reply)
	g.reply = nil
}
