package gvisor

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net"
	"sync"

	"github.com/mayfly-sandbox/mayfly/assets"
	"github.com/mayfly-sandbox/mayfly/internal/guest/frame"
)

// A message on the container's stdin or stdout is a kind, a 32-bit little-endian
// length and a payload. assets/runner/mayfly/_container/supervisor.py is the other end.
const (
	kindStdout = iota + 1 // from it: output
	kindStderr            // from it: output
	kindFrames            // from it: bytes of the worker's frames; to it: a length and a reply
	kindStdin             // to it: data, or nothing for the end; from it: a request for more
	kindHello             // from it: a hello; to it: a request for one, with the seconds that it may wait
	kindStart             // to it: a startMessage
	kindFile              // to it: the name of an input; from it: the name of a file that the code made
	kindData              // either way: more of that file
	kindEnd               // from it: an ending
	kindStop              // to it: the run's time is up
)

const (
	headerSize = 5
	maxMessage = 1 << 20

	// jobRequest is the worker's first frame: the kind frame.Job, and no payload.
	jobRequest = "\x01\x00\x00\x00\x00"
)

type startMessage struct {
	Inputs    []string `json:"inputs"`
	Seconds   float64  `json:"seconds"` // after which the supervisor ends the run without being told to
	Processes int      `json:"processes"`
	Bytes     int64    `json:"bytes"` // of the files that it sends back
	Files     int      `json:"files"`
}

// These are the ways in which a run can end without its runner having finished.
const (
	endedExited       = "exited"
	endedTimeout      = "timeout"
	endedProcessLimit = "process_limit"
)

// An ending is the supervisor's last message.
type ending struct {
	How      string // "finished", or one of the constants above
	Code     int    // if it exited; minus the signal if one ended it
	Peak     int64  // the most memory that the worker used, in bytes
	Complete bool   // no file was left out
}

func decodeEnding(payload []byte) (ending, error) {
	var end ending
	if json.Unmarshal(payload, &end) != nil {
		return ending{}, frame.ErrMalformed
	}
	return end, nil
}

// runnerSources is what assets/runner/boot.py reads. The files are embedded, so nothing here can fail.
var runnerSources = sync.OnceValue(func() []byte {
	sources := map[string]string{}
	names, _ := fs.Glob(assets.Runner(), "runner/mayfly/*.py")
	nested, _ := fs.Glob(assets.Runner(), "runner/mayfly/*/*.py")
	names = append(names, nested...)
	for _, name := range names {
		source, _ := fs.ReadFile(assets.Runner(), name)
		sources["/opt/"+name] = string(source)
	}
	text, _ := json.Marshal(sources)
	return frame.Pack(text)
})

// send cuts a long payload of frames or data into several messages.
func (s *sandbox) send(kind byte, payload []byte) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	canBeCut := kind == kindFrames || kind == kindData
	for canBeCut && len(payload) > maxMessage {
		if err := s.writeMessage(kind, payload[:maxMessage]); err != nil {
			return err
		}
		payload = payload[maxMessage:]
	}
	return s.writeMessage(kind, payload)
}

func (s *sandbox) writeMessage(kind byte, payload []byte) error {
	header := binary.LittleEndian.AppendUint32([]byte{kind}, uint32(len(payload)))
	message := net.Buffers{header, payload}
	_, err := message.WriteTo(s.attached.Conn)
	return err
}

func (s *sandbox) receive() (kind byte, payload []byte, err error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(s.messages, header[:]); err != nil {
		return 0, nil, err
	}
	size := binary.LittleEndian.Uint32(header[1:])
	if size > maxMessage {
		return 0, nil, fmt.Errorf("%w: a message of %d bytes", frame.ErrMalformed, size)
	}
	payload = make([]byte, size)
	_, err = io.ReadFull(s.messages, payload)
	return header[0], payload, err
}
