package wasi

import (
	"context"
	"encoding/binary"
	"errors"

	"github.com/tetratelabs/wazero/api"
)

// A call is one use of a WASI function. Its methods end the guest by panicking,
// which wazero turns into the error of the host's own call.
type call struct {
	*System
	ctx    context.Context
	memory api.Memory
	args   []uint64
}

var errOutsideMemory = errors.New("a WASI call pointed outside the guest's memory")

var le = binary.LittleEndian

func (c call) stopIfDone() {
	if err := c.ctx.Err(); err != nil {
		panic(err)
	}
}

// arg is a 32-bit argument.
func (c call) arg(i int) uint32 { return uint32(c.args[i]) }

// bytes is a view of the guest's memory.
func (c call) bytes(address uint32, size uint64) []byte {
	view, ok := c.memory.Read(address, uint32(size))
	if !ok || uint64(len(view)) != size {
		panic(errOutsideMemory)
	}
	return view
}

// buffer is the memory that the arguments i and i+1 give as an address and a size.
func (c call) buffer(i int) []byte { return c.bytes(c.arg(i), uint64(c.arg(i+1))) }

// maxPathCopy is enough of a long path for the file system to refuse it.
const maxPathCopy = 8192

// path is the text at the arguments i and i+1.
func (c call) path(i int) string {
	text := c.buffer(i)
	return string(text[:min(len(text), maxPathCopy)])
}

// return32 stores a result where the argument i points.
func (c call) return32(i int, result uint32) { le.PutUint32(c.bytes(c.arg(i), 4), result) }

// return64 stores a result where the argument i points.
func (c call) return64(i int, result uint64) { le.PutUint64(c.bytes(c.arg(i), 8), result) }

// descriptor is the open file that the argument i names.
func (c call) descriptor(i int) (*descriptor, error) {
	fd := c.arg(i)
	if !c.isOpen(fd) {
		return nil, errBadDescriptor
	}
	return c.descriptors[fd], nil
}

// onFile adapts a function whose first argument is an open file or folder.
func onFile(do func(call, *descriptor) error) func(call) error {
	return func(c call) error {
		d, err := c.descriptor(0)
		if err != nil {
			return err
		}
		return do(c, d)
	}
}
