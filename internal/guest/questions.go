// Package guest is the host's side of the conversation with the runner, the Python that starts a user's code.
//
// This package dispatches the guest's questions. Those beneath it carry the rest: frames, outlines and output.
package guest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
)

// Questions is a table of all that a guest may ask, by name. C is the state of one conversation.
type Questions[C any] map[string]Question[C]

// A Question is one entry of the table.
type Question[C any] struct {
	maxBytes int
	answer   func(conversation C, ctx context.Context, request []byte) ([]byte, error)
}

// NewQuestion returns an entry that refuses a request of more than maxBytes, decodes any other, and gives it to
// handle. The request is hostile, so decode must take time and memory in proportion to its size at most.
func NewQuestion[C, R any](
	maxBytes int,
	decode func([]byte) (R, error),
	handle func(C, context.Context, R) ([]byte, error),
) Question[C] {
	answer := func(conversation C, ctx context.Context, request []byte) ([]byte, error) {
		decoded, err := decode(request)
		if err != nil {
			return nil, &Refusal{Code: Malformed, Reason: err.Error()}
		}
		return handle(conversation, ctx, decoded)
	}
	return Question[C]{maxBytes: maxBytes, answer: answer}
}

// Answer dispatches one question. Its error is a [*Refusal], which is for the guest, or a [*Fault], which must end
// the run. A handler may return either, and any other error of its is a refusal.
func (q Questions[C]) Answer(ctx context.Context, conversation C, name string, request []byte) (_ []byte, err error) {
	question, known := q[name]
	if !known {
		return nil, ErrUnknown
	}
	if len(request) > question.maxBytes {
		return nil, &Refusal{Code: TooBig, Reason: fmt.Sprintf("the request is over %d bytes", question.maxBytes)}
	}

	defer func() {
		if cause := recover(); cause != nil {
			panicked := fmt.Errorf("the host panicked while it answered %q: %v", name, cause)
			err = &Fault{Cause: panicked, Stack: debug.Stack()}
		}
	}()
	answer, err := question.answer(conversation, ctx, request)
	if err != nil {
		return nil, classify(err)
	}
	return answer, nil
}

func classify(err error) error {
	if fault, ok := errors.AsType[*Fault](err); ok {
		return fault
	}
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal
	}
	return &Refusal{Code: Refused, Reason: err.Error()}
}

// A Code tells the runner what kind of refusal it has. The other end is assets/runner/mayfly/_host.py.
type Code string

// The codes.
const (
	Unknown     Code = "unknown"
	TooBig      Code = "too_big"
	Malformed   Code = "malformed"
	OutOfMemory Code = "out_of_memory"
	Refused     Code = "refused"
)

// A Refusal is an error that the guest is told of. The run goes on.
type Refusal struct {
	Code   Code
	Reason string
}

// ErrUnknown is the refusal of a question that the host does not answer.
var ErrUnknown error = &Refusal{Code: Unknown, Reason: "there is no such request"}

func (r *Refusal) Error() string { return "[" + string(r.Code) + "] " + r.Reason }

// A Fault is a failure of the host. The guest is not to blame for it, and is not told what it was.
type Fault struct {
	Cause error
	Stack []byte // if it was a panic
}

func (f *Fault) Error() string { return f.Cause.Error() }
func (f *Fault) Unwrap() error { return f.Cause }

// ErrLost is the cause of a [Fault] when the child process that worked for the run has died.
var ErrLost = errors.New("the process that had this run was lost")

// Bytes is the decoder of a request that has no structure.
func Bytes(request []byte) ([]byte, error) { return request, nil }

// Text is the decoder of a request that is a short text. It replaces what is not UTF-8.
func Text(request []byte) (string, error) { return strings.ToValidUTF8(string(request), "?"), nil }

// JSON is the decoder of a request that is JSON.
func JSON[R any](request []byte) (R, error) {
	var decoded R
	if json.Unmarshal(request, &decoded) != nil {
		return decoded, errors.New("the request is malformed")
	}
	return decoded, nil
}
