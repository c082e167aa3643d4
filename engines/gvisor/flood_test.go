package gvisor

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/enginetest"
	"github.com/mayfly-sandbox/mayfly/internal/guest/frame"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// repeated yields a message many times, and holds it once.
func repeated(message []byte, count int) io.Reader {
	readers := make([]io.Reader, count)
	for i := range readers {
		readers[i] = bytes.NewReader(message)
	}
	return io.MultiReader(readers...)
}

func after(first []byte, rest io.Reader) io.Reader {
	return io.MultiReader(bytes.NewReader(first), rest)
}

// frameHeader is the message that starts a frame of the worker's.
func frameHeader(kind frame.Kind, size uint32) []byte {
	return message(kindFrames, string(binary.LittleEndian.AppendUint32([]byte{byte(kind)}, size)))
}

func deepNames() io.Reader {
	var said []byte
	for i := range 2000 {
		said = append(said, message(kindFile, fmt.Sprint(i, strings.Repeat("/a", 2040)))...)
	}
	return bytes.NewReader(said)
}

// These are what a container could say if the code had taken its supervisor over.
func TestAFloodOfMessagesTakesLittleMemory(t *testing.T) {
	const mebibytes = 512
	full := strings.Repeat("x", maxMessage)
	frames := message(kindFrames, full)
	display := message(byte(frame.Display), string(frame.Pack([]byte("text/plain"), make([]byte, 500_000))))
	longEnding := `{"how": [` + strings.Repeat("{},", 300_000) + `{}]}`

	for name, c := range map[string]struct {
		said io.Reader
		want error
	}{
		"output": {
			said: repeated(message(kindStdout, full), mebibytes),
			want: io.EOF,
		},
		"many displays": {
			said: repeated(message(kindFrames, string(display)), 2*mebibytes),
			want: io.EOF,
		},
		"a long display": {
			said: after(frameHeader(frame.Display, 60<<20), repeated(frames, 59)),
			want: io.EOF,
		},
		"an endless request": {
			said: after(frameHeader(frame.Ask, 1<<31), repeated(frames, mebibytes)),
			want: io.EOF,
		},
		"a long value": {
			said: after(frameHeader(frame.Value, 60<<20), repeated(frames, 59)),
			want: frame.ErrMalformed,
		},
		"a long error": {
			said: after(frameHeader(frame.Error, 60<<20), repeated(frames, 59)),
			want: frame.ErrMalformed,
		},
		"a long exit code": {
			said: after(frameHeader(frame.Exit, 60<<20), repeated(frames, 59)),
			want: frame.ErrMalformed,
		},
		"an endless file": {
			said: after(message(kindFile, "a"), repeated(message(kindData, full), mebibytes)),
			want: io.EOF,
		},
		"long names": {
			said: repeated(message(kindFile, full), mebibytes),
			want: io.EOF,
		},
		"deep names": {
			said: deepNames(),
			want: io.EOF,
		},
		"a long message": {
			said: strings.NewReader("\x01\xff\xff\xff\xff"),
			want: frame.ErrMalformed,
		},
		"a long ending": {
			said: bytes.NewReader(message(kindEnd, longEnding)),
			want: frame.ErrMalformed,
		},
	} {
		t.Run(name, func(t *testing.T) {
			job := engines.Job{Limits: enginetest.Limits(), Stdout: io.Discard}
			job.Limits.WrittenFiles = 1000
			s := newSession(job)
			s.sandbox = sandboxSaying(c.said)

			testenv.CapHeap(t, 40<<20)
			if _, err := s.converse(t.Context(), t.Context()); !errors.Is(err, c.want) {
				t.Errorf("the error is %v, want %v", err, c.want)
			}
		})
	}
}
