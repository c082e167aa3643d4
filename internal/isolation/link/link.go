// Package link is how mayfly talks to its jailed children: messages on Unix sockets.
//
// A message is a byte for its kind, a 32-bit little-endian length, and a payload. Files travel only from the parent to
// the child. Both ends are the same program, so nothing here has a version.
package link

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"
)

const headerSize = 5

// ErrMalformed is the cause of an error for which the other end's bytes are to blame.
var ErrMalformed = errors.New("it sent what no child may")

// A Conn is one end of a socket. Any goroutine may send on it, and one at a time may receive.
type Conn struct {
	socket *socket
	reader *bufio.Reader

	sending sync.Mutex
	writer  *bufio.Writer
	flusher *time.Timer // nil unless messages are waiting for it

	// Values go only from the parent to the child, since gob is not made for hostile input.
	encoder *gob.Encoder
	decoder *gob.Decoder
	value   bytes.Buffer
}

func newConn(s *socket) *Conn {
	c := &Conn{socket: s, reader: bufio.NewReader(s), writer: bufio.NewWriter(s)}
	c.encoder = gob.NewEncoder(&c.value)
	c.decoder = gob.NewDecoder(&c.value)
	return c
}

// Close may be called at any time, and ends a send or a receive in progress at the parent's end.
func (c *Conn) Close() error { return c.socket.close() }

// Queue adds a message to those that the next Send sends. An error is left for that to return.
func (c *Conn) Queue(kind Kind, payload ...[]byte) {
	c.sending.Lock()
	defer c.sending.Unlock()
	c.queue(kind, payload)
}

// SendSoon is Queue for a message that goes within a millisecond or so, even if no Send follows. That spares a small
// run's output a trip of its own.
func (c *Conn) SendSoon(kind Kind, payload []byte) {
	c.sending.Lock()
	defer c.sending.Unlock()
	c.queue(kind, [][]byte{payload})
	if c.flusher == nil {
		c.flusher = time.AfterFunc(briefly, func() {
			c.sending.Lock()
			defer c.sending.Unlock()
			_ = c.flush() // The writer remembers an error.
		})
	}
}

// flush needs the mutex.
func (c *Conn) flush() error {
	if c.flusher != nil {
		c.flusher.Stop()
		c.flusher = nil
	}
	return c.writer.Flush()
}

// Send sends a message, whose payload may be in several parts.
func (c *Conn) Send(kind Kind, payload ...[]byte) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	c.queue(kind, payload)
	return c.flush()
}

func (c *Conn) queue(kind Kind, payload [][]byte) {
	size := 0
	for _, part := range payload {
		size += len(part)
	}
	_, _ = c.writer.Write(header(kind, size)) // The writer remembers an error.
	for _, part := range payload {
		_, _ = c.writer.Write(part)
	}
}

func header(kind Kind, size int) []byte {
	return binary.LittleEndian.AppendUint32(append(make([]byte, 0, headerSize), byte(kind)), uint32(size))
}

// SendValue sends the child a value for [Conn.Decode], and files for [Conn.TakeFile].
func (c *Conn) SendValue(kind Kind, value any, files ...*os.File) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	defer c.releaseValue()
	if err := c.encoder.Encode(value); err != nil {
		return err
	}
	if len(files) == 0 {
		c.queue(kind, [][]byte{c.value.Bytes()})
		return c.flush()
	}
	message := append(header(kind, c.value.Len()), c.value.Bytes()...)
	_, err := c.socket.writeWithFiles(message, files)
	return err
}

// releaseValue keeps the buffer for the next value, unless it is big.
func (c *Conn) releaseValue() {
	const worthKeeping = 16 << 10
	c.value.Reset()
	if c.value.Cap() > worthKeeping {
		c.value = bytes.Buffer{}
	}
}

// Decode reads the payload of a message from SendValue. Each such message must be decoded, in order.
func (c *Conn) Decode(payload []byte, value any) error {
	c.value = *bytes.NewBuffer(payload)
	defer func() { c.value = bytes.Buffer{} }()
	return c.decoder.Decode(value)
}

// Receive waits for a message. It allocates nothing for one whose payload is over the limit for its kind, which is
// negative if that kind must not come.
func (c *Conn) Receive(limit func(Kind) int64) (Kind, []byte, error) {
	start, err := c.reader.Peek(headerSize)
	if err != nil {
		return 0, nil, err
	}
	kind := Kind(start[0])
	size := int64(binary.LittleEndian.Uint32(start[1:]))
	if size > limit(kind) {
		return 0, nil, fmt.Errorf("%w: %d bytes of kind %d", ErrMalformed, size, kind)
	}
	_, _ = c.reader.Discard(headerSize) // They have been seen to be there.

	payload := make([]byte, size)
	_, err = io.ReadFull(c.reader, payload)
	return kind, payload, err
}
