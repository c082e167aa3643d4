package frame

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/mayfly-sandbox/mayfly/engines"
)

const headerSize = 5

// A Stream finds frames in bytes that come in pieces. Each is a kind, a 32-bit
// little-endian length and a payload.
type Stream struct {
	collector *Collector
	held      []byte
	skip      int64 // what is left of a frame that is too long to hold
}

// NewStream returns a stream that gives its frames to the collector.
func NewStream(collector *Collector) *Stream { return &Stream{collector: collector} }

// Take takes the next piece, and passes each reply on. After an error the engine
// must end the run.
func (s *Stream) Take(ctx context.Context, piece []byte, reply func([]byte) error) error {
	l := s.collector.job.Limits
	longest := max(engines.MaxRequest, l.DisplayBytes, 3*6*l.Value) + 4096 // an escaped character is 6 bytes
	s.held = append(s.held, piece...)
	for {
		skipped := min(s.skip, int64(len(s.held)))
		if s.held, s.skip = s.held[skipped:], s.skip-skipped; len(s.held) < headerSize {
			return nil
		}
		kind, size := Kind(s.held[0]), int64(binary.LittleEndian.Uint32(s.held[1:]))
		var answer []byte
		var err error
		switch {
		case size > longest && kind == Display:
			s.collector.Flag("displays")
		case size > longest && kind == Ask:
			answer = tooBig()
		case size > longest:
			err = fmt.Errorf("%w: %d bytes", ErrMalformed, size)
		case int64(len(s.held)) < headerSize+size:
			return nil
		default:
			answer, err = s.collector.Accept(ctx, kind, s.held[headerSize:headerSize+size])
		}
		if err == nil && answer != nil {
			err = reply(answer)
		}
		if err != nil {
			return err
		}
		s.skip = headerSize + size
	}
}
