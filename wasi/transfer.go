package wasi

import (
	"crypto/rand"
	"math"
	"slices"

	"github.com/mayfly-sandbox/mayfly/internal/wasm/memfs"
)

const (
	// A vector is the address and the size of one buffer.
	vectorSize = 8
	maxVectors = 1024
	// chunk is the most that moves between two looks at the deadline.
	chunk = 32 << 10
)

// A mover reads into a buffer or writes from it, and returns how many bytes it moved.
type mover func([]byte) (int, error)

// read is fd_read(fd, vectors, count, result).
func (c call) read(d *descriptor) error {
	// A stream gives what it has: waiting for more could be waiting for ever.
	once := d.Info().Kind == memfs.Stream
	moved, err := c.transfer(d.Next, once)
	c.return32(3, moved)
	return err
}

// write is fd_write(fd, vectors, count, result).
func (c call) write(d *descriptor) error {
	moved, err := c.transfer(d.Write, false)
	c.return32(3, moved)
	return err
}

// readAt is fd_pread(fd, vectors, count, offset, result).
func (c call) readAt(d *descriptor) error {
	moved, err := c.transfer(startingAt(c.args[3], d.Pread), false)
	c.return32(4, moved)
	return err
}

// writeAt is fd_pwrite(fd, vectors, count, offset, result).
func (c call) writeAt(d *descriptor) error {
	moved, err := c.transfer(startingAt(c.args[3], d.Pwrite), false)
	c.return32(4, moved)
	return err
}

// startingAt makes a positioned read or write go on from where it left off.
func startingAt(offset uint64, move func([]byte, int64) (int, error)) mover {
	return func(p []byte) (int, error) {
		n, err := move(p, int64(offset))
		offset += uint64(n)
		return n, err
	}
}

// transfer moves the buffers that the arguments 1 and 2 list, or only their first chunk if once is set.
// An error after some progress is left for the next call to meet, as POSIX has it.
func (c call) transfer(move mover, once bool) (moved uint32, err error) {
	count := uint64(c.arg(2))
	if count > maxVectors {
		return 0, errInvalid
	}
	vectors := c.bytes(c.arg(1), count*vectorSize)
	for vector := range slices.Chunk(vectors, vectorSize) {
		buffer := c.bytes(le.Uint32(vector), uint64(le.Uint32(vector[4:])))
		for part := range slices.Chunk(buffer, chunk) {
			n, err := move(part)
			moved += uint32(n)
			if moved == 0 {
				return 0, err
			}
			stopped := err != nil || n < len(part)
			if stopped || once || moved > math.MaxInt32-chunk {
				return moved, nil
			}
			c.stopIfDone()
		}
	}
	return moved, nil
}

// random is random_get(buffer, size).
func (c call) random() error {
	for part := range slices.Chunk(c.buffer(0), chunk) {
		_, _ = rand.Read(part) // It cannot fail.
		c.stopIfDone()
	}
	return nil
}
