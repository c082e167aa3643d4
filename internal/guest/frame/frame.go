// Package frame is the host's end of its conversation with the runner, whose own
// end is assets/runner/mayfly/_host.py. The code shares the runner's interpreter,
// so every frame is taken to be forged.
package frame

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// Kind says what a frame is, and so what fields its payload has.
type Kind uint32

// The frames that a guest sends. What follows an arrow is the reply.
const (
	Job     Kind = iota + 1 // () -> code, limit on a value's bytes, then each option's name and value
	Value                   // (repr, JSON or nothing, whether the JSON was too big)
	Error                   // (type, message, line, traceback, whether memory ran out)
	Display                 // (media type, data)
	Exit                    // (code)
	Ask                     // (name, request) -> error or nothing, answer
)

// ErrMalformed is the cause of every error that a guest's bytes can bring about.
var ErrMalformed = errors.New("malformed frame")

// lengthSize is the size of the little-endian length that comes before each field.
const lengthSize = 4

// Pack makes a payload: each field is a 32-bit little-endian length and its bytes.
func Pack(fields ...[]byte) []byte {
	size := 0
	for _, field := range fields {
		size += lengthSize + len(field)
	}

	payload := make([]byte, 0, size)
	for _, field := range fields {
		payload = binary.LittleEndian.AppendUint32(payload, uint32(len(field)))
		payload = append(payload, field...)
	}
	return payload
}

// Unpack splits a payload that must have exactly count fields, without copying.
func Unpack(payload []byte, count int) ([][]byte, error) {
	fields := make([][]byte, count)
	for i := range fields {
		field, rest, ok := cutField(payload)
		if !ok {
			return nil, fmt.Errorf("%w: field %d is cut short", ErrMalformed, i+1)
		}
		fields[i] = field
		payload = rest
	}
	if len(payload) > 0 {
		return nil, fmt.Errorf("%w: more than %d fields", ErrMalformed, count)
	}
	return fields, nil
}

// cutField splits the first field off a payload. Appending to the field does not touch the rest.
func cutField(payload []byte) (field, rest []byte, ok bool) {
	if len(payload) < lengthSize {
		return nil, nil, false
	}
	size := int64(binary.LittleEndian.Uint32(payload))
	payload = payload[lengthSize:]
	if size > int64(len(payload)) {
		return nil, nil, false
	}
	return payload[:size:size], payload[size:], true
}
