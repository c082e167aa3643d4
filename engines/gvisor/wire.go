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
	kindStdout = iota + 1 // from it
	kindStderr            // from it
	kindFrames            // bytes of the worker's frames, which have the same form; to it, a length and a reply
	kindStdin             // to it, data, or nothing for the end; from it, a request for more
	kindHello             // from it: what it sees in /inputs
	kindStart             // to it: the limits, and the names of the inputs
	kindFile              // the name of an input, or of a file that the code made
	kindData              // more of that file
	kindEnd               // from it: an ending
)

const (
	headerSize = 5
	maxMessage = 1 << 20
	jobRequest = "\x01\x00\x00\x00\x00"
)

type ending struct {
	How      string // "finished", "exited", "timeout" or "process_limit"
	Code     int    // if it exited; minus the signal if one ended it
	Peak     int64
	Complete bool // no file was left out
}

// runnerSources is what assets/runner/boot.py reads.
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
func (c *box) send(kind byte, payload []byte) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	for first := true; first || len(payload) > 0; first = false {
		n := len(payload)
		if kind == kindFrames || kind == kindData {
			n = min(n, maxMessage)
		}
		message := net.Buffers{binary.LittleEndian.AppendUint32([]byte{kind}, uint32(n)), payload[:n]}
		if _, err := message.WriteTo(c.attached.Conn); err != nil {
			return err
		}
		payload = payload[n:]
	}
	return nil
}

func (c *box) receive() (kind byte, payload []byte, err error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(c.messages, header[:]); err != nil {
		return 0, nil, err
	}
	size := binary.LittleEndian.Uint32(header[1:])
	if size > maxMessage {
		return 0, nil, fmt.Errorf("%w: a message of %d bytes", frame.ErrMalformed, size)
	}
	payload = make([]byte, size)
	_, err = io.ReadFull(c.messages, payload)
	return header[0], payload, err
}
