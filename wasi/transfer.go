package wasi

import (
	"crypto/rand"
	"math"
	"slices"

	"github.com/mayfly-sandbox/mayfly/internal/wasm/memfs"
)

const (
	maxVectors = 1024
	// chunk is the most that moves between two looks at the deadline.
	chunk = 32 << 10
)

func (c call) read() error {
	return c.with(func(d *descriptor) error {
		// A stream gives what it has: waiting for more could be waiting for ever.
		return c.transfer(3, d.Info().Kind == memfs.Stream, d.Next)
	})
}

func (c call) write() error {
	return c.with(func(d *descriptor) error { return c.transfer(3, false, d.Write) })
}

func (c call) readAt() error {
	return c.with(func(d *descriptor) error { return c.transfer(4, false, from(c.args[3], d.Pread)) })
}

func (c call) writeAt() error {
	return c.with(func(d *descriptor) error { return c.transfer(4, false, from(c.args[3], d.Pwrite)) })
}

// from makes a positioned read or write go on from where it left off.
func from(offset uint64, move func([]byte, int64) (int, error)) func([]byte) (int, error) {
	return func(p []byte) (int, error) {
		n, err := move(p, int64(offset))
		offset += uint64(n)
		return n, err
	}
}

// transfer moves the buffers that the arguments 1 and 2 list, and stores the count
// where the argument result points. An error after some progress is left for the
// next call to meet, as POSIX has it.
func (c call) transfer(result int, once bool, move func([]byte) (int, error)) error {
	if c.arg(2) > maxVectors {
		return errInvalid
	}
	total := 0
	defer func() { c.return32(result, uint32(total)) }()
	for vector := range slices.Chunk(c.bytes(c.arg(1), 8*uint64(c.arg(2))), 8) {
		for part := range slices.Chunk(c.bytes(le.Uint32(vector), uint64(le.Uint32(vector[4:]))), chunk) {
			n, err := move(part)
			if total += n; total == 0 {
				return err
			}
			if err != nil || n < len(part) || once || total > math.MaxInt32-chunk {
				return nil
			}
			c.stopIfDone()
		}
	}
	return nil
}

func (c call) random() error {
	for part := range slices.Chunk(c.buffer(0), chunk) {
		_, _ = rand.Read(part) // it cannot fail
		c.stopIfDone()
	}
	return nil
}
