package gvisor

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"net"
	"slices"
	"testing"

	"github.com/docker/docker/api/types"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest/frame"
)

// A discardingConn takes whatever is sent to a container.
type discardingConn struct{ net.Conn }

func (discardingConn) Write(p []byte) (int, error) { return len(p), nil }

func message(kind byte, payload string) []byte {
	return append(binary.LittleEndian.AppendUint32([]byte{kind}, uint32(len(payload))), payload...)
}

// sandboxSaying returns a container that says this and no more.
func sandboxSaying(said io.Reader) *sandbox {
	return &sandbox{attached: types.HijackedResponse{Conn: discardingConn{}}, messages: bufio.NewReader(said)}
}

// sessionReading returns a session with such a container.
func sessionReading(said []byte, job engines.Job) *session {
	s := newSession(job)
	s.sandbox = sandboxSaying(bytes.NewReader(said))
	return s
}

// Whatever a container says, as if the code had taken its supervisor over, the outcome is
// well formed and within the limits.
func FuzzSession(f *testing.F) {
	exit := string(message(byte(frame.Exit), string(frame.Pack([]byte("0")))))
	f.Add(slices.Concat(
		message(kindStdout, "1"),
		message(kindFrames, exit),
		message(kindFile, "a/b"),
		message(kindData, "x"),
		message(kindEnd, `{"how": "finished", "peak": 99999, "complete": true}`),
	))
	f.Add(slices.Concat(
		message(kindStdin, ""),
		message(kindFile, "../a"),
		message(kindEnd, `{"how": "exited", "code": -11, "peak": -1}`),
	))
	f.Add(slices.Concat(message(kindStderr, "e"), message(kindEnd, `{"how": "exited", "code": 256}`)))

	limits := engines.Limits{Memory: 1000, WrittenBytes: 10, WrittenFiles: 2, Value: 10, Displays: 1, DisplayBytes: 10}
	f.Fuzz(func(t *testing.T, said []byte) {
		var output bytes.Buffer
		s := sessionReading(said, engines.Job{Limits: limits, Stdout: &output, Stderr: &output})
		end, err := s.converse(t.Context(), t.Context())
		cutShort := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if err != nil && !cutShort && !errors.Is(err, frame.ErrMalformed) {
			t.Fatal(err)
		}
		files := s.received(end, err)
		o := s.outcomeOf(end)

		size := 0
		for _, file := range files {
			size += len(file.Data)
			if !fs.ValidPath(file.Name) {
				t.Errorf("a file is named %q", file.Name)
			}
		}
		if size > 10 || len(files) > 2 || len(o.Displays) > 1 || output.Len() > len(said) {
			t.Errorf("past a limit: %+v", o)
		}
		if o.PeakMemory < 0 || o.PeakMemory > limits.Memory || o.ExitCode < 0 || o.ExitCode > 255 {
			t.Errorf("out of range: %+v", o)
		}
		if (o.Status == engines.Success) != (o.ExitCode == 0) || o.Status == engines.Failed && o.Exception == nil {
			t.Errorf("not well formed: %+v", o)
		}
	})
}
