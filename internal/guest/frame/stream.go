package frame

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/mayfly-sandbox/mayfly/engines"
)

const headerSize = 1 + lengthSize

// A Stream finds frames in bytes that come in pieces. Each is a kind, a 32-bit
// little-endian length and a payload.
type Stream struct {
	collector *Collector

	held []byte
	skip int64 // how many of the next bytes belong to a frame that is dealt with
}

// NewStream returns a stream that gives its frames to the collector.
func NewStream(collector *Collector) *Stream { return &Stream{collector: collector} }

// maxPayload is the most that is ever held of a frame of the kind.
func (s *Stream) maxPayload(kind Kind) int64 {
	const (
		textsPerFrame  = 3       // an exception has a type, a message and a traceback
		bytesPerEscape = 6       // as in \udc80
		leeway         = 4 << 20 // for the small fields, and so that a text somewhat too long is only cut
	)
	limits := s.collector.job.Limits
	switch kind {
	case Ask:
		return engines.MaxRequest + leeway
	case Display:
		return limits.DisplayBytes + leeway
	case Value, Error:
		return textsPerFrame*bytesPerEscape*min(limits.Value, maxValueLimit) + leeway
	default:
		return leeway
	}
}

// Take takes the next piece, and passes each reply on. After an error the engine
// must end the run.
func (s *Stream) Take(ctx context.Context, piece []byte, reply func([]byte) error) error {
	s.held = append(s.held, piece...)
	for {
		skipped := min(s.skip, int64(len(s.held)))
		s.held = s.held[skipped:]
		s.skip -= skipped
		if len(s.held) < headerSize {
			return nil
		}

		kind := Kind(s.held[0])
		size := int64(binary.LittleEndian.Uint32(s.held[1:]))
		end := headerSize + size

		var answer []byte
		var err error
		switch {
		case size > s.maxPayload(kind):
			answer, err = s.refuse(kind, size)
		case int64(len(s.held)) < end:
			// The rest has yet to come. Growing by steps would hold the frame twice while it is moved.
			s.held = slices.Grow(s.held, int(end)-len(s.held))
			return nil
		default:
			answer, err = s.collector.Accept(ctx, kind, s.held[headerSize:end])
		}
		if err != nil {
			return err
		}
		if answer != nil {
			if err := reply(answer); err != nil {
				return err
			}
		}
		s.skip = end
	}
}

// refuse deals with a frame that is too long to hold. Honest code can make such a display
// or request, so those do not end the run.
func (s *Stream) refuse(kind Kind, size int64) (reply []byte, err error) {
	switch kind {
	case Display:
		s.collector.Flag("displays")
		return nil, nil
	case Ask:
		return refusal(errRequestTooBig), nil
	default:
		return nil, fmt.Errorf("%w: %d bytes", ErrMalformed, size)
	}
}
