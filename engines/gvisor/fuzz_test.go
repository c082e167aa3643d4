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

// A deafConn takes whatever is sent to a container.
type deafConn struct{ net.Conn }

func (deafConn) Write(p []byte) (int, error) { return len(p), nil }

func message(kind byte, payload string) []byte {
	return append(binary.LittleEndian.AppendUint32([]byte{kind}, uint32(len(payload))), payload...)
}

// hearing returns a session with a container that says this and no more.
func hearing(said []byte, job engines.Job) *session {
	s := newSession(job)
	s.box = &box{attached: types.HijackedResponse{Conn: deafConn{}}, messages: bufio.NewReader(bytes.NewReader(said))}
	return s
}

// Whatever a container says, as if the code had taken its supervisor over, the outcome is
// well formed and within the limits.
func FuzzSession(f *testing.F) {
	exit := string(message(byte(frame.Exit), string(frame.Pack([]byte("0")))))
	f.Add(slices.Concat(message(kindStdout, "1"), message(kindFrames, exit), message(kindFile, "a/b"), message(kindData, "x"),
		message(kindEnd, `{"how": "finished", "peak": 99999, "complete": true}`)))
	f.Add(slices.Concat(message(kindStdin, ""), message(kindFile, "../a"), message(kindEnd, `{"how": "exited", "code": -11, "peak": -1}`)))
	f.Add(slices.Concat(message(kindStderr, "e"), message(kindEnd, `{"how": "exited", "code": 256}`)))
	f.Fuzz(func(t *testing.T, said []byte) {
		var output bytes.Buffer
		limits := engines.Limits{Memory: 1000, WrittenBytes: 10, WrittenFiles: 2, Value: 10, Displays: 1, DisplayBytes: 10}
		s := hearing(said, engines.Job{Limits: limits, Stdout: &output, Stderr: &output})
		end, err := s.converse(t.Context(), t.Context())
		if err != nil && !errors.Is(err, frame.ErrMalformed) && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Fatal(err)
		}
		files, o, size := s.received(end, err), s.ended(end), 0
		for _, file := range files {
			if size += len(file.Data); !fs.ValidPath(file.Name) {
				t.Errorf("a file is named %q", file.Name)
			}
		}
		if size > 10 || len(files) > 2 || len(o.Displays) > 1 || output.Len() > len(said) || o.PeakMemory < 0 || o.PeakMemory > limits.Memory {
			t.Errorf("past a limit: %+v", o)
		}
		if o.ExitCode < 0 || o.ExitCode > 255 || (o.Status == engines.Success) != (o.ExitCode == 0) || o.Status == engines.Failed && o.Exception == nil {
			t.Errorf("not well formed: %+v", o)
		}
	})
}
