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

// instantiateImports offers all that the module imports. A function ends its guest
// by panicking, which wazero turns into the error of the host's own call.
func instantiateImports(ctx context.Context, r wazero.Runtime) error {
	add := func(b wazero.HostModuleBuilder, name string, parameters, results int, do func(*guest, []uint64)) {
		i32 := []api.ValueType{api.ValueTypeI32}
		function := api.GoFunc(func(ctx context.Context, stack []uint64) { do(ctx.Value(guestKey{}).(*guest), stack) })
		b.NewFunctionBuilder().
			WithGoFunction(function, slices.Repeat(i32, parameters), slices.Repeat(i32, results)).Export(name)
	}
	metering, frames := r.NewHostModuleBuilder(meter.Module), r.NewHostModuleBuilder("mayfly")
	add(metering, meter.Tick, 0, 0, (*guest).tick)
	add(metering, meter.Copy, 3, 0, (*guest).copy)
	add(metering, meter.Fill, 3, 0, (*guest).fill)
	add(frames, "send", 3, 1, (*guest).send)
	add(frames, "receive", 2, 0, (*guest).receive)
	for _, builder := range []wazero.HostModuleBuilder{metering, frames} {
		if _, err := builder.Instantiate(ctx); err != nil {
			return err
		}
	}
	return wasi.Instantiate(ctx, r)
}

func (g *guest) stopIfDone() {
	if err := g.ctx.Err(); err != nil {
		panic(err)
	}
}

// tick is also where Go can stop the guest for its garbage collector, which it
// cannot do in compiled code.
func (g *guest) tick([]uint64) {
	if g.ticks++; g.ticks%ticksPerTurn == 0 {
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

func (g *guest) copy(args []uint64) {
	to, from := g.bytes(args[0], args[2]), g.bytes(args[1], args[2])
	backwards := uint32(args[0]) > uint32(args[1]) // they may overlap
	for done := 0; done < len(to); done += bulkChunk {
		start, end := done, min(done+bulkChunk, len(to))
		if backwards {
			start, end = len(to)-end, len(to)-start
		}
		copy(to[start:end], from[start:end])
		g.stopIfDone()
	}
}

func (g *guest) fill(args []uint64) {
	for part := range slices.Chunk(g.bytes(args[0], args[2]), bulkChunk) {
		part[0] = byte(args[1])
		for filled := 1; filled < len(part); filled *= 2 {
			copy(part[filled:], part[:filled])
		}
		g.stopIfDone()
	}
}

func (g *guest) send(args []uint64) {
	var err error
	if g.reply, err = g.frames.Accept(g.ctx, frame.Kind(args[0]), g.bytes(args[1], args[2])); err != nil {
		panic(err)
	}
	g.stopIfDone()
	args[0] = uint64(len(g.reply))
}

func (g *guest) receive(args []uint64) {
	copy(g.bytes(args[0], args[1]), g.reply)
	g.reply = nil
}
